# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: ignored-value
title: A new chart ignores your value, and the upgrade reports success
story: >-
  A release sets port to 8080. Version 2 of the chart has renamed that value to ports.http. The upgrade succeeds, helm
  get values still shows 8080, and the Service has moved to port 80.
cause: >-
  Helm merges your values into the chart's defaults, and never asks whether a template reads them. A key that has been
  renamed or misspelt stays in the release and does nothing, so the new default takes over.
labels: [catalogue, upgrade, values]
rules: [ignored-value, misread-value, changed-default]
charts: ../../charts/ignored-value

variants:
  - name: naive
    role: naive
    summary: Version 2 reads ports.http, and the release still sets port
    steps:
      - &install {install: {chart: v1, set: {port: 8080}}}
      - &kept {expect: {read: present, of: Service/app, field: ".spec.ports[0].port", equals: "8080", within: 1s}}
      - &harmful {upgrade: {chart: naive, set: {port: 8080}}}
      - symptom: {read: present, of: Service/app, field: ".spec.ports[0].port", equals: "80", within: 1s}
    rescue:
      summary: >-
        Find the value's new name in the new chart's values.yaml. Upgrade again with the value under that name, and
        with all your other values. shoal check NEW --from OLD -f VALUES names the values that a new chart ignores. If
        you cannot find the name, roll back to the revision before the new chart, which helm history shows.
      cost: >-
        If the ignored value had switched on a claim, the upgrade may have DELETED that claim, and neither way brings
        its data back. A rollback deletes what the new chart has added, a claim too, and undoes no migration.
      steps:
        - upgrade: {chart: naive, set: {ports.http: 8080}}
        - *kept

  - name: second-registry
    role: naive
    summary: Version 2 puts a registry before the name of a mirrored image
    title: A new chart puts its own registry before your mirrored image
    story: >-
      A release takes its image from a mirror, by image.repository. After an upgrade, the image is
      registry.example.com/mirror.example.com/team/app:1, which no registry has. Helm reports success, and no new pod
      can start.
    cause: >-
      Version 2 has split the name into image.registry and image.repository. It still reads your value, and now takes
      it for the part after the registry.
    remedy: >-
      Split your value as the new chart does. The chart's authors can have the template call fail when the part of the
      repository before the first slash has a dot in it, as a host does.
    tradeoff: These values no longer suit version 1, should you go back to it.
    rules: [misread-value]
    steps:
      - install: {chart: v1, set: &mirror {image.repository: mirror.example.com/team/app}}
      - upgrade: {chart: naive, set: *mirror}
      - symptom:
          read: present
          of: Deployment/app
          field: .spec.template.spec.containers[0].image
          equals: registry.example.com/mirror.example.com/team/app:1
          within: 1s
    rescue:
      summary: >-
        Upgrade again, with the mirror's host in the new chart's value for the registry, and only the rest of the name
        in its value for the repository. Give all your other values too. Or roll back to the revision before the new
        chart, which helm history shows.
      cost: A rollback deletes what the new chart has added, a claim and its data too, and undoes no migration.
      steps:
        - upgrade: {chart: naive, set: {image.registry: mirror.example.com, image.repository: team/app}}
        - expect:
            read: present
            of: Deployment/app
            field: .spec.template.spec.containers[0].image
            equals: mirror.example.com/team/app:1

  - name: new-default
    role: naive
    summary: Version 2 has another default for a value that the release does not set
    title: A new chart has another default, and your release moves with it
    story: >-
      A release sets no port, and so has port 80. After an upgrade the Service is on port 8000, and its clients cannot
      connect. Helm reports success.
    cause: >-
      A value that you do not set comes from the chart that is being installed. Version 2 has another default, and
      Helm does not compare the two.
    remedy: >-
      State in your own values whatever others rely on, such as a port, even where it equals the default. Before an
      upgrade, compare what helm show values prints for the two versions.
    tradeoff: You no longer get a better default when the chart's authors choose one.
    rules: [changed-default]
    steps:
      - install: {chart: v1}
      - expect: {read: present, of: Service/app, field: ".spec.ports[0].port", equals: "80", within: 1s}
      - upgrade: {}
      - symptom: {read: present, of: Service/app, field: ".spec.ports[0].port", equals: "8000", within: 1s}
    rescue:
      summary: >-
        Find the old default: helm get values shows it with --all, if --revision names the revision before the new
        chart. Upgrade again, with that default as a value of your own, and with all your other values.
      steps:
        - upgrade: {set: {port: 80}}
        - expect: {read: present, of: Service/app, field: ".spec.ports[0].port", equals: "80", within: 1s}

  - name: guarded
    role: fix
    recommended: true
    summary: Version 2 refuses the old key and names the new one, to which the value is then moved
    tradeoff: Every user of the old key must change their values before the upgrade goes through.
    steps:
      - *install
      - upgrade: {set: {port: 8080}}
      - expect: {helm: failed, text: port is now ports.http, within: 1s}
      - *kept
      - upgrade: {set: {ports.http: 8080}}
      - *kept

life:
  naive: [*install, *harmful]
  change: {ports.http: 9090}
  changed: [{expect: {read: present, of: Service/app, field: ".spec.ports[0].port", equals: "9090"}}]
  original: [*kept]
  working: [{expect: {read: present, of: Service/app}}]
