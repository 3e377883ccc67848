# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: pending-release
title: A killed upgrade blocks every upgrade after it
story: >-
  A CI runner is killed while helm upgrade --wait is waiting. From then on every upgrade is refused with "another
  operation (install/upgrade/rollback) is in progress", although no Helm is running anywhere.
cause: >-
  Helm writes a revision as pending before it changes anything, and the same process writes the outcome afterwards.
  A pending revision is Helm's lock, and it has no owner and no expiry. After SIGKILL nobody writes the outcome.
labels: [catalogue, upgrade]
charts: ../../charts/pending-release

variants:
  - name: naive
    role: naive
    summary: Helm is killed during an upgrade, and the upgrade is tried again
    steps:
      - &install {install: {chart: naive}}
      - &rolled-out {expect: {read: ready, of: Deployment/app}}
      - &block {apply: {file: no-pods.yaml}}
      - &blocked {require: {read: present, of: ResourceQuota/no-pods, field: .status.hard.pods, equals: "0"}}
      - &doomed {upgrade: {chart: naive-v2, wait: true, timeout: 10m, killable: true}}
      - &waiting {require: {event: FailedCreate, text: exceeded quota}}
      - &kill {kill: {}}
      - &killed {require: {helm: killed, within: 1s}}
      - symptom: {release: pending-upgrade, since: start, within: 10s}
      - &unblock {delete: {of: ResourceQuota/no-pods}}
      - &retry {upgrade: {chart: naive-v2}}
      - symptom: &in-progress
          helm: failed
          equals: "upgrade: another operation (install/upgrade/rollback) is in progress"
          within: 1s
      - expect: {read: present, of: Secret/sh.helm.release.v1.demo.v2, field: .metadata.labels.status, equals: pending-upgrade}
    rescue:
      summary: >-
        First make sure that no Helm is still at work, since a running one has the same status. If the killed revision
        has added a claim that you need, put helm.sh/resource-policy: keep on the live claim. Then roll back to the
        last revision that helm history shows as deployed (1 in the example), and repeat the upgrade. If the old
        version must not run again, delete the pending revision's Secret, sh.helm.release.v1.NAME.vREVISION, in place
        of the rollback. Then repeat the very same upgrade, or Helm loses track of what the killed one has created.
      cost: >-
        The rollback DELETES what the killed revision has added, a new claim and its data too, unless that has the
        keep policy. It undoes no migration, so the old version runs on the data as it is now until the upgrade.
        Either way, the upgrade's hooks run again.
      steps:
        - rollback: {revision: 1}
        - *retry
        - expect: {release: deployed, text: revision 4}
        - *rolled-out

  - name: first-install
    role: attempt
    summary: A plain rollback of a killed first install, which has no earlier revision to go back to
    title: A killed first install blocks every upgrade, and a plain rollback fails too
    story: >-
      Helm is killed during a first install. The release stays pending-install, and every upgrade is refused. A plain
      rollback, the usual advice, fails too.
    cause: >-
      Helm writes a revision as pending before it changes anything, and only the same process writes the outcome. That
      status is Helm's lock, and it has no expiry. A plain rollback goes to the revision before, and the first has
      none.
    remedy: >-
      The chart needs no change. Have the pipeline end Helm with SIGTERM, and give it some seconds, in which it
      records the failure.
    tradeoff: A runner that loses its power can still leave the lock.
    steps:
      - *block
      - *blocked
      - install: {chart: naive, wait: true, timeout: 10m, killable: true}
      - *waiting
      - *kill
      - *killed
      - symptom: {release: pending-install, since: start, within: 10s}
      - *unblock
      - *retry
      - symptom: *in-progress
      - rollback: {}
      - symptom: {helm: failed, text: release has no 0 version, within: 1s}
    rescue:
      summary: >-
        First make sure that no Helm is still at work, since a running one has the same status. To keep what is there,
        roll back and name revision 1, as below. That sends the revision's objects again and lifts the lock. If helm get
        hooks lists an install hook that has not run to its end, delete the Secret sh.helm.release.v1.NAME.v1 instead,
        and repeat the same install, which takes the objects up.
      cost: >-
        The rollback deletes nothing, and runs no install hook. A second install runs them all again, and may generate
        new passwords that the data does not accept. Do not uninstall a release that holds data: that DELETES the claims
        among its templates.
      steps:
        - rollback: {revision: 1}
        - expect: {release: deployed, text: revision 2}
        - expect: {read: ready, of: Deployment/app}

  - name: rollback
    role: fix
    recommended: true
    summary: Roll back to the last deployed revision, then upgrade
    tradeoff: >-
      You must first make sure that no Helm is still at work, since a running upgrade has the same status as a dead
      one. The rollback removes what the killed revision added, and the application goes back to the old version until
      the next upgrade. No change to the chart prevents the lock. Have the pipeline end Helm with SIGTERM, and give it
      some seconds to record the failure.
    steps:
      - *install
      - *rolled-out
      - *block
      - *blocked
      - *doomed
      - *waiting
      - *kill
      - *killed
      - &roll-back {rollback: {revision: 1}}
      - expect: {release: deployed, text: "revision 3, Rollback to 1"}
      - expect: {read: absent, of: ConfigMap/new-in-v2}
      - *unblock
      - *retry
      - &serves {expect: {log: serving two, of: Deployment/app, since: start}}
      - *rolled-out
    stages:
      from-naive:
        steps:
          [*install, *rolled-out, *block, *blocked, *doomed, *waiting, *kill, *killed,
           *retry, {expect: *in-progress}, *roll-back, *unblock, *retry]
        expect: [{expect: {release: deployed, text: revision 4}}, *serves, *rolled-out]

  - name: delete-record
    role: attempt
    summary: Deleting the pending revision's Secret lifts the lock, but Helm forgets what that revision created
    steps:
      - *install
      - *rolled-out
      - *block
      - *blocked
      - *doomed
      - *waiting
      - *kill
      - *killed
      - delete: {of: Secret/sh.helm.release.v1.demo.v2}
      - upgrade: {chart: naive}
      - expect: {release: deployed, text: revision 2}
      - uninstall: {}
      - symptom: {leftovers: some, equals: ConfigMap/new-in-v2}

life:
  change: {message: three}
  changed:
    - expect: {log: serving three, of: Deployment/app}
  original:
    - expect: {log: serving two, of: Deployment/app}
  working:
    - *rolled-out
    - expect: {release: deployed}
