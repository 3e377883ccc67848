# shellcheck shell=bash disable=SC2154 # the case script sets the variables
# The install cases of scenarios/mount-race.

set_up() { :; }

race() { held --object SecretProviderClass/secret-provider-class --until-event FailedMount --pods-meanwhile 1 "$@"; }

reads() { log 'read the secret password' app=app app "$@"; }

class_not_found() {
  event FailedMount "^app-\S+ MountVolume.SetUp failed for volume \"mysecrets\" : rpc error: code = Unknown desc = failed to get \
secretproviderclass $NAMESPACE/secret-provider-class, error: SecretProviderClass.secrets-store.csi.x-k8s.io \"secret-provider-class\" not found$"
}

both_read_cleanly() {
  one=$(reads)
  reads "$one"
  no_event FailedMount
}

variant_naive() {
  race -- helm install demo "$charts/naive" "$unvalidated"
  first=$(class_not_found)
  second=$(reads "$first")
  reads "$second"
  no_event FailedMount "$second"
  k delete pod "$first" --wait=false
  third=$(reads "$first" "$second")
  no_event FailedMount "$third"
}

variant_azure-provider() {
  echo "$RANDOM$RANDOM" | kubectl --namespace shoal-azure exec -i deployment/azure -- /helper vault-set /tls/tls.crt "$NAMESPACE-password"
  race --addon azure-keyvault -- helm install demo "$charts/naive" "$unvalidated" --set provider=azure
  first=$(class_not_found)
  second=$(reads "$first")
  reads "$second"
}

variant_kubectl() {
  helm template demo "$charts/naive" --output-dir "$work"
  race -- kubectl apply --server-side --filename "$(grep -rl '^kind: SecretProviderClass' "$work")" --filename "$(grep -rl '^kind: Deployment' "$work")"
  both_read_cleanly
}

variant_hook() {
  race -- helm install demo "$charts/hook" "$unvalidated"
  both_read_cleanly
}

variant_split() {
  race -- helm install class "$charts/split-class" "$unvalidated"
  helm install demo "$charts/split" "$unvalidated"
  both_read_cleanly
}
