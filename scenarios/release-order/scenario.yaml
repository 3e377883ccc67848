# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: release-order
title: A release needs another one's Secret, and on a new cluster it comes first
story: >-
  An application and its database are two HelmReleases, which were added weeks apart. When the cluster is built again,
  the application's release fails. It stays failed after the database has come and the pod runs.
cause: >-
  Flux starts all the HelmReleases that name no dependency at once. If the application's times out before the other
  has made the Secret, its install has failed, and by default Flux does not try a failed install again.
labels: [catalogue, ordering, gitops]
rules: [unordered-release, broken-dependency, shared-object, moved-object, deleted-data]
charts: ../../charts/release-order
addons: [flux]

variants:
  - name: naive
    role: naive
    summary: Nothing orders the two releases, and the database's comes late
    rules: [unordered-release]
    steps:
      - &too-early {commit: {chart: app, timeout: 5s}}
      - symptom: {state: CreateContainerConfigError, of: Deployment/app, text: secret "database" not found}
      - symptom: {state: Stalled, of: HelmRelease/demo, text: install}
      - &database {commit: {release: database, chart: database}}
      - &runs {expect: {log: "message: one", of: Deployment/app}}
      - never: {release: deployed, of: Release/demo, since: start, for: 2s}
      - symptom: {read: present, of: Secret/sh.helm.release.v1.demo.v1, field: .metadata.labels.status, equals: failed, within: 1s}
    rescue:
      summary: >-
        First see that the release which makes the Secret is ready. The application's pod then starts by itself, and
        only its release is left as failed. In the application's HelmRelease, add an item to spec.dependsOn whose name
        is that of the other HelmRelease, and commit it. Any change of the spec makes Flux try again, and so does flux
        reconcile with --force. Do not delete the HelmRelease to start afresh, since that uninstalls the release.
      cost: >-
        Flux tries again with an upgrade, so the post-install hooks that the failed install never reached do not run.
      steps:
        - &ordered {commit: {chart: app, dependsOn: [database]}}
        - &deployed {expect: {release: deployed, of: Release/demo}}

  - name: cycle
    role: attempt
    summary: Each release names the other in dependsOn, so neither starts
    title: Two HelmReleases each wait for the other, and neither starts
    story: Two HelmReleases are not ready, and nothing is installed. Each says that the other is not ready.
    cause: >-
      Flux starts a release only when all in its dependsOn are ready. It does not look for a cycle, and has no timeout
      for this wait.
    remedy: The charts need no change. Keep dependsOn only in the release that needs something of the other.
    tradeoff: If each truly needs the other, move what they share into a third release.
    rules: [broken-dependency]
    steps:
      - *ordered
      - commit: {release: database, chart: database, dependsOn: [demo]}
      - symptom: {state: NotReady, of: HelmRelease/database, text: "dependency '${namespace}/demo' is not ready"}
      - symptom: {state: NotReady, of: HelmRelease/demo, text: "dependency '${namespace}/database' is not ready"}
      - &nothing {never: {release: "*", since: start, for: 3s}}
    rescue:
      summary: >-
        Follow spec.dependsOn from one HelmRelease to the next, until you are back at the first. Decide which of them
        can start without the others, take the entry that closes the circle out of its dependsOn, and commit that. The
        others start once it is ready.
      steps:
        - *database
        - *deployed

  - name: dangling
    role: attempt
    summary: dependsOn names a release that is not there, so the application never starts
    title: A HelmRelease depends on one that is not there, and never starts
    story: >-
      A HelmRelease is not ready, and nothing of it is installed. Its condition says that a dependency is not found.
    cause: >-
      dependsOn takes the name of a HelmRelease, in the same namespace unless another is given. Flux waits for that
      name for ever, whether it is misspelt, renamed or removed.
    remedy: >-
      The chart needs no change. In spec.dependsOn, give the metadata.name of the other HelmRelease, and not the name of
      its chart or its Helm release. Add its namespace if that is another.
    tradeoff: Whoever renames that release must change this one too.
    rules: [broken-dependency]
    steps:
      - commit: {chart: app, dependsOn: [db]}
      - symptom: {state: NotReady, of: HelmRelease/demo, text: '"db" not found'}
      - *nothing
    rescue:
      summary: >-
        Compare the name and namespace in the message with the HelmReleases that the cluster has. If the entry in
        spec.dependsOn is wrong, correct it. If that HelmRelease is missing, add it to Git, or take the entry out if it
        is no longer needed. Once that is committed, Flux goes on by itself.
      steps:
        - *database
        - *ordered
        - *deployed

  - name: two-owners
    role: attempt
    summary: The application gets a copy of the Secret, and the removal of either release deletes it for both
    title: Two releases have the same Secret, and the removal of one deletes it for both
    story: >-
      Two charts each render the Secret database. The helm command refuses the second release. Flux installs it. When
      that release is removed, the first one loses its Secret.
    cause: >-
      An object can belong to only one release, which Helm's marks name. The helm command refuses an object with
      another release's marks. Flux takes it over, and an uninstall then deletes it, although the first release still
      has it in its manifest.
    remedy: >-
      Render the object in one chart only. In the other, switch it off or delete its template, and refer to it by name.
      Do not settle the clash with --take-ownership. To make Flux refuse as the helm command does, set
      disableTakeOwnership under spec.install and spec.upgrade.
    tradeoff: >-
      The release that only names it must come second. If that release has the object already, the upgrade that switches
      it off deletes it, unless it has helm.sh/resource-policy: keep by then.
    rules: [shared-object]
    steps:
      - install: {release: database, chart: database}
      - install: {chart: app, set: {ownSecret: true}}
      - symptom: {helm: failed, text: 'Secret "database" in namespace "${namespace}" exists and cannot be imported', within: 1s}
      - install: {chart: app, set: {ownSecret: true}, via: flux}
      - uninstall: {via: flux}
      - symptom: {state: Deleted, of: Secret/database}
    rescue:
      summary: >-
        If the object is gone, the release that still needs it has it in its record. Roll that release back to its own
        present revision, the one that helm history shows as deployed, and give that number. This sends the same
        manifests again, and so makes the object anew. If both releases still have the object, do not take it out of
        either yet. First give it the annotation helm.sh/resource-policy: keep in the chart that is to give it up, and
        upgrade that release.
      cost: >-
        The object comes back as the chart rendered it, so a value that something else had written into it is lost. If
        it was a claim, this does not bring back its data.
      steps:
        - &restore {rollback: {release: database, revision: 1}}
        - &restored {expect: {read: present, of: Secret/database}}
      afterwards:
        - install: {chart: app}
        - *runs

  - name: moved
    role: attempt
    summary: The Secret moves from the application's release to the database's, and the first then deletes it
    title: An object moves from one release to another, and the first one then deletes it
    story: >-
      A Secret moves from the application's chart to the database's, which takes it over. The application's next
      upgrade succeeds, and the Secret is gone.
    cause: >-
      An upgrade deletes whatever the release's last manifest had and its new one lacks. Helm does not ask whether
      another release has taken the object since.
    remedy: >-
      In the old chart, put helm.sh/resource-policy: keep under the object's metadata.annotations, and upgrade that
      release. Then take the object out of that chart and upgrade again, which leaves it in the cluster. Only then let
      the new release take it over.
    tradeoff: The move takes one more upgrade, which no cluster may skip.
    rules: [moved-object]
    helm: 3
    steps:
      - install: {chart: app, set: {ownSecret: true}}
      - install: {release: database, chart: database, takeOwnership: true}
      - upgrade: {chart: app}
      - symptom: {state: Deleted, of: Secret/database}
    rescue:
      summary: >-
        The new owner has the object in its record. Roll that release back to its own present revision, the one that
        helm history shows as deployed, and give that number. This sends the same manifests again, and so makes the
        object anew. Do not roll back the release that gave it up, which would take it over again.
      cost: >-
        The object comes back as the new owner's chart rendered it, so any other value that it held is lost. If the old
        chart had generated a password, that is still in the old release's earlier revision, which helm get manifest
        shows. If the object was a claim, this does not bring back its data.
      steps:
        - *restore
        - *restored

  - name: removed
    role: attempt
    summary: A HelmRelease is taken out of Git, and Flux deletes its claim with it
    title: A HelmRelease is taken out of Git, and its claim is deleted with it
    story: Someone removes or renames a HelmRelease, meaning to add it again. Its PersistentVolumeClaim is gone.
    cause: >-
      When a HelmRelease is pruned, Flux uninstalls its release, whether that is healthy or has failed. That deletes
      every ordinary object, claims among them, while claims from a StatefulSet's volumeClaimTemplates stay by default.
      A new name or namespace for the HelmRelease is a removal too. Flux also uninstalls when releaseName,
      targetNamespace or storageNamespace changes.
    remedy: >-
      In the claim's template, put helm.sh/resource-policy: keep under metadata.annotations, and let Flux upgrade the
      release before any such change. To annotate the live claim is not enough, since an uninstall reads the policy from
      the release's stored manifest.
    tradeoff: The claim and its volume then stay until someone deletes them.
    rules: [deleted-data]
    steps:
      - commit: {release: ledger, chart: ledger, timeout: 2s}
      - expect: {state: Stalled, of: HelmRelease/ledger}
      - commit: {release: ledger, remove: true}
      - symptom: {state: Deleted, of: PersistentVolumeClaim/ledger}
    rescue:
      summary: >-
        Do not add the HelmRelease again yet, since it would make a new and empty claim. If the old claim is still
        Terminating, set its PersistentVolume's reclaim policy to Retain at once, before the last pod that uses it ends.
        A volume with that policy outlives its claim as Released, with its data. Remove only the uid from its
        spec.claimRef, which keeps it for the next claim of the old name, and then add the HelmRelease. If the policy
        was Delete and the volume is gone, only a backup or a snapshot has the data.
  - name: depends-on
    role: fix
    recommended: true
    summary: The application's HelmRelease names the database's in dependsOn
    tradeoff: Every upgrade of the application waits whenever the database's release is not ready.
    steps:
      - *ordered
      - expect: {state: NotReady, of: HelmRelease/demo, text: DependencyNotReady}
      - *database
      - *runs
      - expect: {release: deployed, of: Release/demo}
      - never: {state: CreateContainerConfigError, since: start}

life:
  naive: [*too-early, {expect: {state: Stalled, of: HelmRelease/demo, text: install}}]
  change: {message: two}
  changed:
    - expect: {log: "message: two", of: Deployment/app, since: start}
  original:
    - expect: {log: "message: one", of: Deployment/app, since: start}
  working:
    - expect: {release: deployed, of: Release/demo, since: start}
    - expect: {read: ready, of: Deployment/app}
