# shellcheck shell=bash
# Assertions on watches, so that a baseline loses no time to polling.

k() { kubectl --namespace "$NAMESPACE" "$@"; }

# await PATTERN KUBECTL-ARGUMENT... prints the first line that matches, and fails if none does in 90 s.
await() {
  local status=0 lines
  exec {lines}< <(exec timeout 90 kubectl --namespace "$NAMESPACE" "${@:2}")
  grep -E -m 1 -- "$1" <&"$lines" || status=$?
  kill $! 2>/dev/null || true
  exec {lines}<&-
  [ $status = 0 ] || echo "saw no $1 in: kubectl ${*:2}" >&2
  return $status
}

# watch PATTERN JSONPATH KIND [FLAG]...
watch() { await "$1" get "${@:3}" --watch --output "jsonpath=$2{'\n'}"; }

event_line='{.involvedObject.name} {.message}'

# event REASON PATTERN prints the name of the event's object.
event() { watch "$2" "$event_line" events --field-selector "reason=$1" | cut -d ' ' -f 1; }

# lacks PATTERN COMMAND...
lacks() {
  local output
  output=$("${@:2}")
  ! grep -E -- "$1" <<<"$output" >&2
}

# no_event REASON [POD]
no_event() { lacks "^${2:-.}" k get events --field-selector "reason=$1" --output "jsonpath={range .items[*]}$event_line{'\n'}{end}"; }

# started SELECTOR CONTAINER [NOT-THIS-POD]... prints the name of a pod in which the container has started.
started() {
  local others=metadata.name!=none name
  for name in "${@:3}"; do others+=,metadata.name!=$name; done
  local status="[?(@.name=='$2')].containerID"
  watch ' containerd' "{.metadata.name} {.status.containerStatuses$status}{.status.initContainerStatuses$status}" \
    pods --selector "$1" --field-selector "$others" | cut -d ' ' -f 1
}

# log TEXT SELECTOR CONTAINER [NOT-THIS-POD]... prints the name of the pod that logged the text.
log() {
  local pod
  pod=$(started "${@:2}")
  await "$1" logs --follow "$pod" --container "$3" >/dev/null
  echo "$pod"
}

# release STATUS [REVISION]
release() { watch "^$1 ${2:-}" '{.metadata.labels.status} {.metadata.labels.version}' secrets --selector owner=helm; }

# fails TEXT COMMAND...
fails() {
  local output
  if output=$("${@:2}" 2>&1); then return 1; fi
  grep -E -- "$1" <<<"$output"
}

# held HOLD-FLAG... -- COMMAND... uses the kept cluster, or the one that $STOCK_KUBECONFIG names.
held() { shoal hold --namespace "$NAMESPACE" --limit 1m ${STOCK_KUBECONFIG:+--kubeconfig "$STOCK_KUBECONFIG"} "$@"; }
