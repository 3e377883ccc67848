# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: stuck-uninstall
title: Uninstall removes the operator before the object that needs it to finish deleting
story: >-
  A chart has an operator and a custom resource, a Kettle, on which the operator puts a finalizer. After helm
  uninstall the Kettle is still there, and never goes. With --wait, Helm times out. Installed again, the release is
  deployed and has no Kettle.
cause: >-
  Helm deletes in a fixed order of kinds, and kinds that it does not know go last. The operator's Deployment and its
  permissions are deleted before the Kettle, so nothing is left to remove the finalizer.
labels: [catalogue, uninstall]
rules: [stuck-finalizer]
charts: ../../charts/stuck-uninstall

variants:
  - name: naive
    role: naive
    summary: The operator and its Kettle are ordinary objects of one release
    steps:
      - install: {}
      - &finalizer {expect: {read: present, of: Kettle/example, field: .metadata.finalizers, text: shoal.example.com/clean-up}}
      - uninstall: {wait: true, timeout: 3s}
      - expect: {helm: failed, text: context deadline exceeded, within: 1s}
      - expect: {release: removed}
      - expect: {state: Deleted, of: Deployment/operator, pod: 1}
      - symptom: {state: Deleting, of: Kettle/example, text: shoal.example.com/clean-up, before: {state: Deleted, of: Kettle/example}}
      - expect: {read: present, of: Kettle/example, within: 1s}
    rescue:
      summary: >-
        The deletion cannot be called off, so first save the stuck resource's YAML, and back up any data of it that you
        still need. Then bring the operator back: install the chart again, with the same release name, namespace and
        values. Wait until the operator is ready and the stuck resource is gone, and only then uninstall again. Remove
        the finalizer by hand only if the operator cannot be made to run, since that skips its clean-up.
      cost: >-
        It DELETES the custom resource, as the first uninstall was meant to. The operator's clean-up runs too, and may
        delete what the resource stands for, such as a database or its volumes.
      steps:
        - install: {chart: pre-delete}
        - require: {read: ready, of: Deployment/operator}
        - uninstall: {wait: true}
        - expect: {read: absent, of: Kettle/example}

  - name: install-again
    role: attempt
    summary: A new install alone does not get the Kettle back, since its operator then finishes the deletion
    steps:
      - install: {chart: naive}
      - *finalizer
      - uninstall: {}
      - expect: {state: Deleted, of: Deployment/operator, pod: 1}
      # The operator is kept from starting until Helm is done.
      - apply: {file: no-pods.yaml}
      - require: {read: present, of: ResourceQuota/no-pods, field: .status.hard.pods, equals: "0"}
      - install: {chart: naive}
      - expect: {release: deployed}
      - delete: {of: ResourceQuota/no-pods}
      - symptom: {read: absent, of: Kettle/example}

  - name: failed-pre-delete
    role: naive
    summary: A pre-delete hook wants a value set first, and its failure leaves a release that cannot be upgraded
    title: A pre-delete hook fails, and the release can be neither uninstalled nor upgraded
    story: >-
      helm uninstall fails in a hook, which wants a value set first. The upgrade that would set it is refused too. helm
      history shows the last revision as uninstalling.
    cause: >-
      Helm records the release as uninstalling before it runs the pre-delete hooks, and leaves it so if one fails. An
      upgrade needs a revision that is deployed or failed, and there is none.
    remedy: >-
      Give the hook what it asks for by an upgrade just before an uninstall that you mean, which here is the value
      allowUninstall. Give that upgrade all your usual values too, and do not leave this one among them.
      To guard data in a chart of your own, drop the hook
      that fails, and put helm.sh/resource-policy: keep under metadata.annotations of the objects that hold the data.
    tradeoff: >-
      For as long as the value is set, the guard stops no uninstall. Objects with the policy keep stay after an
      uninstall, until someone deletes them.
    steps:
      - install: {}
      - uninstall: {}
      - expect: {helm: failed, text: guard, within: 1s}
      - expect: {log: set allowUninstall first, of: Job/guard}
      - symptom: {release: uninstalling, text: revision 1}
      - &allow {upgrade: {set: {allowUninstall: true}}}
      - symptom: {helm: failed, text: '"demo" has no deployed releases', within: 1s}
    rescue:
      summary: >-
        Helm has deleted nothing yet, though the hook may have, so read the hook's log first. Roll back to the very
        revision that is stuck, the last row of helm history, and give that number. This makes a deployed revision,
        which you can keep or upgrade. If you do want the release gone, put right what the hook complains of, and
        uninstall again. As a last resort, helm uninstall with --no-hooks removes it without running any hook.
      cost: >-
        The rollback deletes none of the release's objects, and does not undo what the hook has done. An uninstall
        DELETES the release's ordinary objects, claims among them, unless the chart marks them to be kept. With
        --no-hooks, any backup or clean-up that the hooks would have done is skipped.
      steps:
        - rollback: {revision: 1}
        - expect: {release: deployed}
        - expect: {read: present, of: ConfigMap/records}
      afterwards:
        - *allow
        - uninstall: {}
        - expect: {leftovers: none}

  - name: pre-delete
    role: fix
    recommended: true
    summary: A pre-delete hook deletes the Kettle, and waits, while the operator still runs
    tradeoff: >-
      The hook needs a kubectl image and a Role, and it fails the uninstall if the operator is not working. Helm runs
      the hooks of the stored revision, so a naive release must be upgraded to this chart before it is uninstalled.
    steps:
      - install: {}
      - *finalizer
    stages:
      uninstall:
        cost: The CRD is in crds/, so uninstall leaves it behind. Nothing else stays.
        expect:
          - &in-order {expect: {state: Deleted, of: Kettle/example, before: {request: delete, of: Deployment/operator}}}
          - symptom: &only-the-crd {leftovers: some, equals: CustomResourceDefinition/kettles.stuck-uninstall.shoal.example.com}
      # Helm runs the hooks of the stored revision, so the hook must arrive by an upgrade before the uninstall.
      from-naive:
        steps:
          - install: {chart: naive}
          - *finalizer
          - upgrade: {}
          - *finalizer
          - uninstall: {wait: true}
        expect: [*in-order, {expect: *only-the-crd}]

life:
  change: {size: large}
  changed:
    - expect: {read: present, of: Kettle/example, field: .spec.size, equals: large}
  original:
    - expect: {read: present, of: Kettle/example, field: .spec.size, equals: small}
  working:
    - *finalizer
    - expect: {read: ready, of: Deployment/operator}
