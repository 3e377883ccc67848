# Every variant that fails, with the cause that its diagnosis must begin with. One that is not listed leaves a release
# that works and is wrong, or none, and must get no cause.
#
#   only        the major under which the release is broken; under the other it must get no cause
#   atSymptom   the symptom to stop at, if that is not the last
#   byName      diagnose is given the release's name
#   withError   it is given Helm's error too, since the failure leaves no other trace
argocd-first-sync/naive: {cause: hook-needs-resource}
argocd-lookup/naive: {cause: regenerated-secret}
argocd-never-synced/naive: {cause: never-synced}
argocd-waves/early-claim: {cause: wave-deadlock}
argocd-waves/naive: {cause: wave-deadlock}
blocked-rollout/anti-affinity: {cause: blocked-rollout}
blocked-rollout/atomic: {cause: blocked-rollout}
blocked-rollout/host-port: {cause: blocked-rollout}
blocked-rollout/naive: {cause: blocked-rollout}
blocked-rollout/once-pod: {cause: blocked-rollout}
blocked-rollout/quota: {cause: rollout-cannot-surge}
blocked-rollout/recreate-null: {cause: field-conflict}
blocked-rollout/zero-unavailable: {cause: blocked-rollout}
cpu-deadlock/cancel-gate: {cause: rollout-cannot-surge}
cpu-deadlock/helm-lock: {cause: insufficient-capacity}
cpu-deadlock/naive: {cause: rollout-cannot-surge}
crd-not-upgraded/naive: {cause: crd-not-upgraded, only: 4}
crd-with-resource/naive: {cause: unserved-api, withError: true}
database-major/naive: {cause: database-major}
deployers/naive: {cause: late-dependency}
dropped-version/naive: {cause: dropped-version}
emptied-field/naive: {cause: emptied-field, only: 4}
field-conflict/atomic: {cause: field-conflict, only: 4}
field-conflict/force-conflicts: {cause: field-conflict}
field-conflict/kubectl-patch: {cause: field-conflict, only: 4}
field-conflict/kubectl-scale: {cause: field-conflict, only: 4}
field-conflict/naive: {cause: field-conflict, only: 4}
field-conflict/to-recreate: {cause: field-conflict}
hook-lifecycle/claim-hook: {cause: unmanaged-dependency, atSymptom: 1}
hook-needs-resource/naive: {cause: hook-needs-resource}
hook-needs-resource/order-by-name: {cause: hook-needs-resource}
hook-needs-resource/post-delete: {cause: hook-needs-resource, byName: true}
hook-needs-resource/upgrade-only: {cause: hook-needs-resource}
immutable-field/force: {cause: immutable-field}
immutable-field/more-fields: {cause: immutable-field}
immutable-field/naive: {cause: immutable-field}
job-ordering/job-first: {cause: crash}
job-ordering/naive: {cause: job-not-awaited}
job-ordering/pre-install-job: {cause: hook-needs-resource}
keyvault-secrets/env-without-mount: {cause: synced-secret-never-mounted}
keyvault-secrets/wrong-credentials: {cause: failed-mount}
leftover-hook/atomic: {cause: leftover-hook, withError: true}
leftover-hook/cleanup-on-fail: {cause: leftover-hook}
leftover-hook/hook-under-quota: {cause: quota-needs-resources}
leftover-hook/naive: {cause: leftover-hook}
missing-namespace/naive: {cause: missing-namespace}
mount-race/azure-provider: {cause: late-dependency}
mount-race/naive: {cause: late-dependency}
moved-into-hook/keep-too-late: {cause: deleted-on-upgrade}
moved-into-hook/naive: {cause: deleted-on-upgrade, atSymptom: 1}
ownership/crds-to-templates: {cause: ownership-conflict, withError: true}
ownership/duplicate-object: {cause: duplicate-object}
ownership/force: {cause: ownership-conflict, withError: true}
ownership/naive: {cause: ownership-conflict, withError: true}
ownership/own-namespace: {cause: ownership-conflict, withError: true}
ownership/reinstall: {cause: ownership-conflict, withError: true}
ownership/second-release: {cause: fixed-name, withError: true}
ownership/take-from-another: {cause: missing-object}
pending-release/first-install: {cause: pending-release}
pending-release/naive: {cause: pending-release}
post-hook-deadlock/naive: {cause: post-hook-deadlock}
refused-manifest/duplicate-env-or-port: {cause: duplicate-key}
refused-manifest/duplicate-yaml-key: {cause: duplicate-key}
refused-manifest/foreign-crd: {cause: unserved-api, withError: true}
refused-manifest/naive: {cause: invalid-field}
refused-manifest/nameless-list-item: {cause: duplicate-key}
refused-manifest/recreate-with-rolling: {cause: invalid-field}
refused-manifest/removed-api: {cause: unserved-api, withError: true}
refused-manifest/unknown-field: {cause: invalid-field, only: 4}
regenerated-secret/naive: {cause: regenerated-secret}
release-order/cycle: {cause: broken-dependency}
release-order/dangling: {cause: broken-dependency}
release-order/moved: {cause: moved-object}
release-order/naive: {cause: unordered-release}
release-order/two-owners: {cause: missing-object}
render-failure/naive: {cause: render-failure, withError: true}
render-failure/null-value: {cause: render-failure, withError: true}
rendered-once/naive: {cause: rendered-once}
reused-values/naive: {cause: reused-values, withError: true}
statefulset-stuck/naive: {cause: statefulset-stuck}
statefulset-stuck/rollback: {cause: statefulset-stuck}
stuck-uninstall/failed-pre-delete: {cause: stuck-uninstall}
stuck-uninstall/install-again: {cause: missing-object}
stuck-uninstall/naive: {cause: stuck-finalizer}
too-large/label-too-long: {cause: invalid-name}
too-large/naive: {cause: too-large}
too-large/name-too-long: {cause: invalid-name}
too-large/release-too-large: {cause: too-large, withError: true}
wait-misleads/job-ttl-wait: {cause: misleading-wait, only: 3}
wait-misleads/naive: {cause: failing-probe}
wait-misleads/unused-claim: {cause: misleading-wait}
webhook-not-ready/gadget: {cause: webhook-not-ready}
webhook-not-ready/naive: {cause: webhook-not-ready}
# These are in harness/internal/e2e/testdata.
everyday/crash: {cause: crash}
everyday/image: {cause: image-pull}
everyday/probe: {cause: failing-probe}
everyday/secret: {cause: missing-object}
everyday/claim: {cause: unbound-claim}
everyday/deleted: {cause: missing-object}
everyday/killed-install: {cause: pending-release}
helm-deadlock/after-install: {cause: rollout-cannot-surge}
