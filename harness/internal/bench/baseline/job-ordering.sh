# shellcheck shell=bash disable=SC2154 # the case script sets the variables
# The install cases of scenarios/job-ordering.

set_up() { kubectl --namespace shoal-postgres exec deployment/postgres -- psql --command "CREATE DATABASE \"$NAMESPACE\" OWNER app"; }

hold=(--object 'Job/migrate*' --until-log 'does not exist' --until-log 'waiting for the table' --)

missing_table() { log 'relation "orders" does not exist' app=app app; }

serves_cleanly() {
  pod=$(log 'serving from the table orders' app=app app)
  lacks 'does not exist' k logs "$pod" --container app
}

busy_database() {
  sed "s/\${namespace}/$NAMESPACE/" "$charts/../../scenarios/job-ordering/busy-database.yaml" | k apply --filename -
  log 'holding the lock' '' session
}

variant_naive() {
  shoal hold --namespace "$NAMESPACE" --limit 1m "${hold[@]}" helm install demo "$charts/naive" "$unvalidated" --wait --wait-for-jobs &
  missing_table
  log 'created the table orders' job-name=migrate migrate
}

variant_post-install-app() {
  busy_database
  helm install demo "$charts/post-install-app" "$unvalidated" --wait
  missing_table
  helm uninstall demo
  k get deployment/app
}

variant_pre-install-job() {
  fails 'failed pre-install' helm install demo "$charts/pre-install-job" "$unvalidated" --timeout 5s
  watch 'CreateContainerConfigError secret "database" not found' \
    '{.status.containerStatuses[0].state.waiting.reason} {.status.containerStatuses[0].state.waiting.message}' pods
}

variant_job-first() {
  busy_database
  helm install job "$charts/job-first" "$unvalidated" --wait
  helm install demo "$charts/job-first-app" "$unvalidated"
  missing_table
}

variant_split() {
  busy_database
  helm install config "$charts/split-config" "$unvalidated"
  helm install demo "$charts/split" "$unvalidated" &
  local installing=$!
  log migrating job-name=migrate-hook migrate
  sleep 1 # the scenario, too, watches for a second
  lacks . k get deployments --output name
  k delete pod busy-database
  wait $installing
  serves_cleanly
}

variant_init-container() {
  held "${hold[@]}" helm install demo "$charts/init-container" "$unvalidated"
  log 'waiting for the table orders' app=app wait-for-schema
  log 'created the table orders' job-name=migrate-1 migrate
  serves_cleanly
}
