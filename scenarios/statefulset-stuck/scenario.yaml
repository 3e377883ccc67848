# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: statefulset-stuck
title: A StatefulSet's broken pod is not replaced by the upgrade that corrects it
story: >-
  An upgrade gives a StatefulSet a wrong port, and its first new pod never becomes ready. The next upgrade corrects the
  port, and times out as well. The StatefulSet has the right port, and the pod still has the wrong one.
cause: >-
  Under the default podManagementPolicy, OrderedReady, the controller replaces no pod until every pod is ready. That
  includes the broken pod itself, which would have to become ready in order to be replaced. Helm changes only the
  StatefulSet, so neither an upgrade nor a rollback reaches the pod.
labels: [catalogue, upgrade]
charts: ../../charts/statefulset-stuck

variants:
  - name: naive
    role: naive
    summary: The StatefulSet has the default policy, and its broken pod stays until someone deletes it
    steps:
      - &install {install: {chart: naive}}
      - &rolled-out {expect: {read: ready, of: StatefulSet/db}}
      - &break {upgrade: {chart: naive, set: {port: 8081}, wait: true, timeout: 3s}}
      - &timed-out {expect: {helm: failed, text: context deadline, within: 1s}}
      - &broken {expect: {log: serving one on port 8081, of: Pod/db-1}}
      - upgrade: {set: {message: two}, wait: true, timeout: 3s}
      - *timed-out
      # The controller has seen the correction, and leaves the pod alone.
      - expect: {read: present, of: StatefulSet/db, field: .status.observedGeneration, equals: "3"}
      - &corrected
        expect:
          read: present
          of: StatefulSet/db
          field: .spec.template.spec.containers[0].env[1].value
          equals: "8080"
      - &untouched {never: {state: Deleting, of: StatefulSet/db, for: 2s}}
      - &stuck
        symptom: {read: present, of: Pod/db-1, field: ".spec.containers[0].env[1].value", equals: "8081", within: 10s}
      - expect: {event: Unhealthy, of: StatefulSet/db, pod: 3, text: Readiness probe failed, since: start}
    rescue:
      summary: >-
        First correct the StatefulSet's template, by an upgrade or by a rollback to the last revision whose pods were
        all ready. Do not wait for that to finish, but check that the live StatefulSet has the correction. Then delete
        only the pod that is not ready and still has the wrong setting. Its successor is made from the corrected
        template, and the rollout goes on. If Helm has timed out, run the same upgrade again, which records the release
        as deployed.
      cost: >-
        What the pod holds in its containers or in an emptyDir is lost. Its PersistentVolumeClaims and their data stay.
        If the template has changed for the other pods too, they are then replaced one by one.
      steps:
        - delete: {of: Pod/db-1}
        - expect: {log: serving two on port 8080, of: Pod/db-1}
        - expect: {log: serving two on port 8080, of: Pod/db-0}
        - upgrade: {set: {message: two}, wait: true}
        - *rolled-out

  - name: rollback
    role: attempt
    summary: The rollback of --atomic times out too, and a plain rollback reports deployed with the pod still broken
    steps:
      - *install
      - *rolled-out
      - *break
      - *timed-out
      - *broken
      - upgrade: {chart: naive, set: {message: two}, atomic: true, timeout: 3s}
      - expect: {helm: failed, text: an error occurred while rolling back the release, within: 1s}
      - rollback: {revision: 1}
      - expect: {release: deployed, text: "revision 5, Rollback to 1"}
      - expect: {read: present, of: StatefulSet/db, field: .status.observedGeneration, equals: "4"}
      - *corrected
      - *untouched
      - *stuck

  - name: parallel
    role: fix
    recommended: true
    summary: podManagementPolicy is Parallel, under which the controller replaces a pod that is not ready
    tradeoff: >-
      Pods are created and scaled down together, so the application must not rely on their order. The field is
      immutable. To move a naive release over, delete its StatefulSet with kubectl delete --cascade=orphan, which keeps
      the pods running, and then upgrade.
    steps:
      - install: {}
      - *rolled-out
      - upgrade: {set: {port: 8081}}
      - *broken
      # An update still takes one pod at a time, so the broken version gets no further.
      - never: {state: Deleting, of: Pod/db-0, for: 2s}
      - upgrade: {}
      - &replaced {expect: {log: serving one on port 8080, of: Pod/db-1}}
      - *rolled-out
      - &other-stays {never: {state: Deleting, of: Pod/db-0, since: start}}
    stages:
      from-naive:
        cost: The policy of an existing StatefulSet cannot change, so the upgrade is refused until that is deleted.
        steps:
          - *install
          - *rolled-out
          - *break
          - *timed-out
          - *broken
          - upgrade: {}
          # The rest of the message depends on the version of Kubernetes.
          - symptom: {helm: failed, text: 'StatefulSet.apps "db" is invalid: spec', within: 1s}
          - delete: {of: StatefulSet/db, orphan: true}
          - upgrade: {}
        expect: [*replaced, *rolled-out, *other-stays]

life:
  change: {message: two}
  changed:
    - expect: {log: serving two on port 8080, of: Pod/db-0}
  original:
    - expect: {log: serving one on port 8080, of: Pod/db-0}
  working: [*rolled-out]
