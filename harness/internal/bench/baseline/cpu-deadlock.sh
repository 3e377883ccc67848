# shellcheck shell=bash disable=SC2154 # the case script sets the variables
# The install cases of scenarios/cpu-deadlock.

# take_node waits for a node that no other such case has, and sends the namespace's pods there, as Shoal does. The lock
# ends with the case.
take_node() {
  local nodes
  nodes=$(kubectl get nodes --output 'jsonpath={range .items[*]}{.metadata.name}{"\n"}{end}' | sort -r) # workers first
  until lock_one_of "$nodes"; do sleep 0.2; done
  kubectl annotate namespace "$NAMESPACE" \
    "scheduler.alpha.kubernetes.io/node-selector=kubernetes.io/hostname=$node" \
    'scheduler.alpha.kubernetes.io/defaultTolerations=[{"key":"shoal.local/lane","operator":"Exists"}]'
}

lock_one_of() {
  for node in $1; do
    exec 9>"$SHOAL_CACHE/$node.baseline-lock"
    if flock --nonblock 9; then return; fi
  done
  return 1
}

free_cpu() {
  kubectl describe node "$node" |
    awk '$1 == "cpu" && $3 ~ /%/ { print 1900 - ($2 ~ /m$/ ? $2 : $2 * 1000) }'
}

# No watch gives a node's free CPU.
cpu() {
  local deadline=$((SECONDS + 90))
  until [ "$(free_cpu)" = "$1" ]; do
    [ $SECONDS -lt $deadline ]
    sleep 0.2
  done
}

set_up() {
  take_node
  k apply --filename - <<EOF
{apiVersion: v1, kind: Pod, metadata: {name: ballast}, spec: {automountServiceAccountToken: false, containers: [
  {name: ballast, image: "docker.io/library/busybox:1.37.0", command: [sleep, "3600"], resources: {requests: {cpu: $(($(free_cpu) - 314))m}}}]}}
EOF
  started '' ballast
  cpu 314
}

suspend() { k patch helmrelease monitoring --type merge --patch "{\"spec\":{\"suspend\":$1}}"; }

# commit CHART TIMEOUT [UPGRADE-TIMEOUT] returns when Flux has built the chart. See gitops.Repository for the reasons behind the fields.
commit() {
  local retimes=false sha
  [ "${timeouts:-${*:2}}" = "${*:2}" ] || retimes=true
  timeouts=${*:2}
  rm -rf "$work/chart"
  mkdir -p "$work/deploy"
  cp -R "$charts/$1" "$work/chart"
  cat >"$work/deploy/monitoring.yaml" <<EOF
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: monitoring, namespace: $NAMESPACE, labels: {${shard:+sharding.fluxcd.io/key: $shard}}}
spec:
  interval: 10m
  timeout: $2
  install: {disableOpenAPIValidation: true}
  upgrade: {timeout: ${3:-$2}, disableOpenAPIValidation: true}
  chart: {spec: {chart: chart, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: git}}}
EOF
  ! $retimes || suspend true
  # shellcheck disable=SC2016 # for the pod's shell
  sha=$(tar -C "$work" -c chart deploy | kubectl --namespace shoal-git exec -i deployment/git --container git -- sh -ec '
    git init --quiet --bare --initial-branch main /repos/$0
    cd $(mktemp -d) && tar -x --no-same-owner
    export GIT_DIR=/repos/$0 GIT_WORK_TREE=.
    git add --all && git -c user.name=Shoal -c user.email=shoal@example.invalid commit --quiet --message $1 && git rev-parse HEAD' "$NAMESPACE" "$1")
  k apply --server-side --filename - <<EOF
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: git, annotations: {reconcile.fluxcd.io/requestedAt: "$sha"}}
spec: {url: "http://git.shoal-git.svc.cluster.local./$NAMESPACE", ref: {branch: main}, interval: 10m}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: git}
spec: {sourceRef: {kind: GitRepository, name: git}, path: deploy, prune: true, interval: 10m, retryInterval: 2s}
EOF
  watch "$sha" '{.status.lastAppliedRevision}' kustomizations
  watch "${sha:0:12}" '{.status.artifact.revision}' helmcharts
  ! $retimes || suspend false
}

one_runs() { watch Running '{.status.phase}' pods --selector app; }

# The pods of the second revision are those with the lowered requests.
scheduling='{.spec.containers[0].resources.requests.cpu} {.status.conditions[?(@.type=="PodScheduled")].message}'
pending() { watch 'Insufficient cpu' "$scheduling" pods --selector app; }
no_room() { watch '^1[05]0m .*Insufficient cpu' "$scheduling" pods --selector app; }

# Flux's requests do not pass `shoal hold`, so the install must last until the second commit has surely arrived.
variant_naive() {
  commit naive 20s 3s
  pending
  cpu 14
  commit right-sized 20s 3s
  release pending-install 1
  one_runs
  release failed 1
  no_room
  release failed 2
  watch upgrade '{.status.conditions[?(@.type=="Stalled")].message}' helmreleases
  event FailedScheduling 'Insufficient cpu'
  sleep 1 # the scenario, too, watches for a second
  lacks '^1[05]0m $' k get pods --selector app --output "jsonpath={range .items[*]}$scheduling{'\n'}{end}"
  cpu 14
}

variant_helm-lock() {
  # The install is held until the event below, and its timeout begins after that.
  fails 'context deadline exceeded' held --object Ingress/grafana --until-event Refused -- \
    helm install monitoring "$charts/naive" "$unvalidated" --wait --timeout 3s &
  local installing=$!
  pending
  fails 'another operation \(install/upgrade/rollback\) is in progress' helm upgrade monitoring "$charts/right-sized" "$unvalidated"
  k create --filename - <<EOF
{apiVersion: v1, kind: Event, metadata: {name: refused}, reason: Refused, involvedObject: {namespace: $NAMESPACE}}
EOF
  one_runs
  wait $installing
}

variant_cancel-gate() {
  shard=cancel
  commit naive 30m 3s
  pending
  one_runs
  commit right-sized 30m 3s
  no_room
  release failed 2
  cpu 14
}

variant_preflight() {
  fails '600m.*314m' shoal check "$charts/naive" --free-cpu "$(free_cpu)m" --output json
  cpu 314
  lacks . k get deployments,secrets --output name
}

variant_plain-helm() {
  helm install monitoring "$charts/right-sized" "$unvalidated"
  helm upgrade monitoring "$charts/no-surge" "$unvalidated"
  k rollout status deployment/prometheus --timeout 90s
  cpu 64
}

variant_delete-release() {
  commit naive 3s
  pending
  one_runs
  commit right-sized 2m 5s
  no_room
  k delete helmrelease monitoring
  event UpgradeFailed monitoring
  k annotate --overwrite kustomization git "reconcile.fluxcd.io/requestedAt=$(date +%s)"
  release deployed
  cpu 64
}

variant_right-sized() {
  commit right-sized 2m
  release deployed
  cpu 64
  no_event FailedScheduling
}

variant_no-surge() {
  commit naive 3s
  pending
  uid=$(k get helmrelease monitoring --output 'jsonpath={.metadata.uid}')
  commit no-surge 2m
  release deployed
  cpu 64
  watch "$uid" '{.metadata.uid}' helmreleases
}
