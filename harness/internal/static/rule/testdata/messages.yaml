TestALiveClusterCountsByNodeAndByQuota/enough_in_all,_and_on_no_node:
    - 'StatefulSet/s: 1 of the 1 pods of StatefulSet/s find no node: each requests 300m cpu with at most 200m free on a node. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
TestALiveClusterCountsByNodeAndByQuota/over_the_quota:
    - 'StatefulSet/s: The release takes 300m of requests.cpu, and ResourceQuota/ leaves 299m. Pods are refused, and a waiting install is locked until its timeout.'
TestALiveClusterCountsByNodeAndByQuota/room_only_behind_a_taint:
    - 'StatefulSet/s: The release requests 300m cpu (1 x 300m for StatefulSet/s), and 200m is free: 100m short. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
TestConflicts/a_switch_to_Recreate:
    - 'Deployment/app: Deployment/app changes to Recreate. The API server had filled in its rollingUpdate, which server-side apply leaves there, so the upgrade is refused.'
TestConflicts/aggregated_rules:
    - 'ClusterRole/demo: ClusterRole/demo states its rules, which Kubernetes fills in by its aggregationRule. Once it has, an upgrade fails with a conflict.'
TestConflicts/replicas_and_an_autoscaler:
    - 'Deployment/app: Deployment/app states its replicas, which HorizontalPodAutoscaler/h changes. Once it has, an upgrade undoes the scaling, or under Helm 4 fails with a conflict.'
TestConflicts/someone_has_scaled_it:
    - 'Deployment/app: The upgrade changes .spec.replicas of Deployment/app, which "kubectl" has set since. It fails with a conflict.'
TestHooksAndLeftovers/a_Job_that_expires_at_once:
    - 'Job/j: Job/j is deleted 0 s after it ends. If Helm is still waiting by then, it no longer finds the Job, and fails.'
TestHooksAndLeftovers/a_checksum_rolls_the_pods:
    - 'Secret/credentials: Every upgrade gives Secret/credentials a new value for p, and no lookup keeps the old one. Its pods restart with it, which is enough unless something else kept the old value.'
TestHooksAndLeftovers/a_claim_as_a_hook:
    - 'Deployment/app: Deployment/app uses PersistentVolumeClaim/d, which the release does not manage. Each upgrade deletes PersistentVolumeClaim/d, and its data is lost.'
TestHooksAndLeftovers/a_hook_over_the_quota:
    - 'Job/j: The pod of Job/j takes 2000m of requests.cpu, and ResourceQuota/team leaves 1000m when it runs. It is refused, and whatever waits for it only times out.'
TestHooksAndLeftovers/a_hook_with_no_figures:
    - 'Job/j: ResourceQuota/team counts limits.memory, which a container of Job/j does not state. Its pods are refused, and whatever waits for them only times out.'
TestHooksAndLeftovers/a_kept_certificate_and_a_new_bundle:
    - 'ValidatingWebhookConfiguration/demo: Every upgrade gives ValidatingWebhookConfiguration/demo a new caBundle, while Secret/s keeps its certificate. The API server then no longer trusts it.'
TestHooksAndLeftovers/an_operator_and_its_resource:
    - 'Widget/w: An uninstall deletes Deployment/app before Widget/w. If that operator has put a finalizer on it, nothing is left to lift it, and it never goes.'
TestHooksAndLeftovers/gone_only_on_failure:
    - 'Job/j: The hook Job/j is not deleted when it succeeds, nor before it runs again. The next upgrade fails with "already exists", or under Helm 4 does not run it again.'
TestHooksAndLeftovers/gone_only_on_success:
    - 'Job/j: The hook Job/j is deleted only when it succeeds. Once it has failed it stays, and every later try fails until someone deletes it.'
TestHooksAndLeftovers/in_order_for_demo_alone:
    - 'Job/demo-j: The pre-install hook Job/demo-j needs Secret/credentials, which has the same weight and comes first only by its name. In a release named app it comes too late, and the operation fails.'
TestHooksAndLeftovers/the_chart's_own_quota:
    - 'Job/j: ResourceQuota/team counts limits.memory, which a container of Job/j does not state. Its pods are refused, and whatever waits for them only times out.'
TestHooksAndLeftovers/two_wait_for_one_hook:
    - 'Deployment/app: Deployment/app needs Secret/credentials, which comes from the post-install hook Secret/credentials. With --wait, as under Flux, Helm runs that hook only once the pods are ready, so the install hangs until its timeout. The same holds for Deployment/b.'
    - 'Deployment/app: Deployment/app uses Secret/credentials, which the release does not manage. No upgrade updates Secret/credentials, and uninstall leaves it behind. The same holds for Deployment/b.'
TestOwnership/a_CRD_leaves_its_folder:
    - 'CustomResourceDefinition/widgets.example.com: CustomResourceDefinition/widgets.example.com was a hook or in crds/, which Helm leaves in the cluster with no owner. Helm stops with "exists and cannot be imported".'
TestOwnership/a_fixed_name:
    - 'ClusterRole/reader: ClusterRole/reader has no namespace, and its name does not depend on the release. A second release of the chart is refused. The same holds for ClusterRole/writer.'
TestOwnership/a_hook_and_its_twin:
    - 'Secret/s: Secret/s is also a pre-install hook, at c/templates/0.yaml, which is still there when Helm creates it. The install fails with "already exists".'
TestOwnership/a_hook_becomes_ordinary:
    - 'Secret/s: Secret/s was a hook or in crds/, which Helm leaves in the cluster with no owner. Helm stops with "exists and cannot be imported".'
TestOwnership/an_upgrade's_hook:
    - 'Secret/s: Secret/s was a hook or in crds/, which Helm leaves in the cluster with no owner. Helm stops with "exists and cannot be imported".'
TestOwnership/another_release's:
    - 'Secret/s: Secret/s belongs to the release other in the namespace default. Helm stops with "exists and cannot be imported".'
TestOwnership/its_namespace_as_a_hook:
    - 'Namespace/default: The hook Namespace/default is the release''s own namespace, which must exist first to hold its record. Helm deletes it with all that is in it, or fails to create it.'
TestOwnership/its_own_namespace:
    - 'Namespace/default: Namespace/default is the release''s own namespace, which must exist first to hold its record. Helm stops with "exists and cannot be imported".'
TestOwnership/nobody's:
    - 'Secret/s: Secret/s is in the cluster already, with no owner. Helm stops with "exists and cannot be imported".'
TestOwnership/the_same_twice:
    - 'Secret/s: Secret/s is rendered twice, first at c/templates/0.yaml. The install fails with "already exists".'
TestOwnership/two_that_differ:
    - 'Secret/s: Secret/s is rendered twice, first at c/templates/0.yaml, and the two differ. Whichever is applied last replaces the other.'
TestRefusals/a_broken_test:
    - 'Pod/t: Pod/t is refused: spec.containers takes a list, and is given a number.'
TestRefusals/a_key_twice:
    - 'ConfigMap/c: ConfigMap/c has the key "k" twice in one mapping. Helm keeps the last, and a post-renderer such as Flux''s refuses the manifest.'
TestRefusals/a_key_twice_under_Flux:
    - 'ConfigMap/c: ConfigMap/c has the key "k" twice in one mapping. Helm keeps the last, and a post-renderer such as Flux''s refuses the manifest.'
TestRefusals/a_misplaced_key:
    - 'Deployment/app: Deployment/app has spec.template.spec.readinessProbe, which its kind does not. Server-side apply refuses what Helm 3 drops.'
TestRefusals/a_mount_of_nothing:
    - 'Deployment/app: Deployment/app is refused: the container c mounts the volume v, which the pod does not have.'
TestRefusals/a_nameless_item:
    - 'Deployment/app: A list of Deployment/app has an item with an empty name. It installs, and every upgrade then fails with "does not contain declared merge key".'
TestRefusals/a_number_for_a_string:
    - 'Deployment/app: Deployment/app is refused: spec.template.spec.containers.env.value takes a string, and is given a number.'
TestRefusals/a_quantity's_unit:
    - 'Deployment/app: Deployment/app is refused: quantities must match the regular expression ''^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$''.'
TestRefusals/a_removed_API:
    - 'PodDisruptionBudget/b: PodDisruptionBudget/b is of policy/v1beta1, which Kubernetes has not served since 1.25.'
TestRefusals/a_stray_node_port:
    - 'Service/s: Service/s is refused: it has a nodePort, and its type is ClusterIP.'
TestRefusals/a_variable_twice:
    - 'Deployment/app: Deployment/app has two items with the key [name="A"] in .spec.template.spec.containers[name="c"].env. Server-side apply refuses such a list.'
TestRefusals/against_its_CRD:
    - 'Widget/w: Widget/w is refused: spec.size must be of type integer.'
TestRefusals/another's_kind:
    - 'Widget/w: The chart has no CRD for Widget/w. Unless the cluster has, the install fails with "no matches for kind"; --existing or --api-versions says that it has.'
TestRefusals/another's_selector:
    - 'Deployment/app: Deployment/app is refused: its selector does not match the labels of its pods.'
TestRefusals/both_strategies:
    - 'Deployment/app: Deployment/app is refused: its strategy is Recreate, and has a rollingUpdate all the same.'
TestRefusals/no_way_to_roll:
    - 'Deployment/app: Deployment/app is refused: maxSurge and maxUnavailable are both 0.'
TestRefusals/over_its_limit:
    - 'Deployment/app: Deployment/app is refused: the container c requests more cpu than its limit.'
TestRefusals/two_handlers:
    - 'Deployment/app: Deployment/app is refused: a probe of the container c needs exactly one of exec, httpGet, tcpSocket and grpc.'
TestRefusals/unknown_to_its_CRD:
    - 'Widget/w: Widget/w has spec.sise, which its kind does not. Server-side apply refuses what Helm 3 drops.'
TestRollouts/a_DaemonSet_that_surges:
    - 'DaemonSet/d: A rollout of DaemonSet/d starts the new pod beside the old one on each node, and its host port 80 keeps it from there. The rollout never ends.'
TestRollouts/a_claim_for_one_node:
    - 'Deployment/app: A rollout of Deployment/app must have a new pod ready before it stops an old one, and PersistentVolumeClaim/d is ReadWriteOnce. On another node the new pod cannot attach it, and on the same one the two share its files and any lock on them.'
TestRollouts/a_claim_that_exists:
    - 'Deployment/app: A rollout of Deployment/app must have a new pod ready before it stops an old one, and PersistentVolumeClaim/d admits only one pod. The rollout never ends.'
TestRollouts/a_full_quota:
    - 'Deployment/app: Any rollout of Deployment/app must start a new pod before it stops an old one. It takes 1 of pods, and ResourceQuota/team leaves 0, so the rollout never ends.'
TestRollouts/a_host_port_in_this_upgrade:
    - 'Deployment/app: A rollout of Deployment/app must have a new pod ready before it stops an old one, and its host port 80 allows one on a node. With 1 replica on 1 node, the rollout never ends.'
TestRollouts/apart_on_too_few_nodes:
    - 'Deployment/app: A rollout of Deployment/app must have a new pod ready before it stops an old one, and its required anti-affinity allows one on a node. With 2 replicas on 2 nodes, the rollout never ends.'
TestRollouts/apart_on_unknown_nodes:
    - 'Deployment/app: A rollout of Deployment/app must have a new pod ready before it stops an old one, and its required anti-affinity allows one on a node. It never ends with fewer than 3 nodes; --nodes says how many there are.'
TestRollouts/the_pod's_own_limit:
    - 'Deployment/app: The release requests 1000m cpu (1 x 1000m for Deployment/app), and 999m is free: 1m short. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
TestRules/a_CRD_moves_to_the_folder:
    - 'CustomResourceDefinition/widgets.example.com: CustomResourceDefinition/widgets.example.com moves from the templates to crds/. The upgrade deletes it and every object of its kind, and Helm reports success.'
TestRules/a_DaemonSet_hook:
    - 'DaemonSet/d: The pre-install hook DaemonSet/d needs PriorityClass/p, which Helm has not created yet at that point. Its pods cannot start, and any hook that waits for them hangs.'
TestRules/a_Job_beside_a_workload:
    - 'Job/j: Helm sends Deployment/app before Job/j, and does not wait in between, even with --wait --wait-for-jobs. Whatever needs the Job''s work starts without it.'
TestRules/a_Job_names_its_revision:
    - 'Job/j: The upgrade changes spec.template of Job/j, which cannot be changed. The API server refuses it and the upgrade fails.'
TestRules/a_Secret_from_a_late_Job:
    - 'Deployment/app: Deployment/app needs Secret/s, which is not rendered and seems to be made by the post-install hook Job/j. With --wait, as under Flux, Helm runs that hook only once the pods are ready, so the install hangs until its timeout.'
TestRules/a_change_and_no_restart:
    - 'Deployment/app: The upgrade changes Secret/s, but not the pod template of Deployment/app, so no pod restarts. The pods keep the old values until something else restarts them.'
TestRules/a_change_behind_subPathExpr:
    - 'Deployment/app: The upgrade changes Secret/s, but not the pod template of Deployment/app, so no pod restarts. The pods keep the old values until something else restarts them.'
TestRules/a_changed_CRD:
    - 'CustomResourceDefinition/widgets.example.com: CustomResourceDefinition/widgets.example.com has changed at spec.versions[0].schema.type, but Helm applies crds/ only on install. The cluster keeps what it has, and refuses or drops what is new.'
TestRules/a_claim_is_dropped:
    - 'PersistentVolumeClaim/d: PersistentVolumeClaim/d is no longer in the chart. The upgrade deletes it and the data on its volume, and Helm reports success.'
TestRules/a_claim_with_no_pod:
    - 'PersistentVolumeClaim/d: No pod that starts with the release mounts PersistentVolumeClaim/d. With a storage class that waits for the first consumer, as most do, it stays Pending and --wait times out.'
TestRules/a_class_after_its_pod:
    - 'Deployment/app: Helm sends Deployment/app before SecretProviderClass/c, which its pods need. A pod that starts in between fails until it is tried again.'
TestRules/a_class_in_a_List:
    - 'Deployment/app: Helm sends Deployment/app before Secret/s, which its pods need. A pod that starts in between fails until it is tried again.'
TestRules/a_hook_after_its_account_is_gone:
    - 'Job/j: The post-delete hook Job/j needs ServiceAccount/a, which Helm has already deleted at that point. Its pod cannot start, and the operation fails at its timeout.'
TestRules/a_hook_before_an_ExternalSecret:
    - 'Job/j: The pre-install hook Job/j needs ExternalSecret/s, which Helm has not created yet at that point. Its pod cannot start, and the operation fails at its timeout.'
TestRules/a_hook_before_its_Secret:
    - 'Job/j: The pre-install hook Job/j needs Secret/s, which Helm has not created yet at that point. Its pod cannot start, and the operation fails at its timeout.'
TestRules/a_limit_stands_in:
    - 'StatefulSet/s: The release requests 1000m cpu (1 x 1000m for StatefulSet/s), and 999m is free: 1m short. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
TestRules/a_lookup_that_is_ignored:
    - 'Secret/s: Every upgrade gives Secret/s a new value for p, and no lookup keeps the old one. Whatever stored or trusted the old value stops working, often at a later restart.'
TestRules/a_random_Secret:
    - 'Secret/s: Every upgrade gives Secret/s a new value for p, and no lookup keeps the old one. Whatever stored or trusted the old value stops working, often at a later restart.'
TestRules/a_resource_with_its_CRD:
    - 'Widget/w: Widget/w is defined by CustomResourceDefinition/widgets.example.com, a template of the same release. On a cluster without that CRD the install fails with "no matches for kind".'
TestRules/a_selector_changes:
    - 'Deployment/app: The upgrade changes spec.selector of Deployment/app, which cannot be changed. The API server refuses it and the upgrade fails.'
TestRules/a_sidecar_adds:
    - 'StatefulSet/s: The release requests 350m cpu (1 x 350m for StatefulSet/s), and 349m is free: 1m short. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
TestRules/a_synced_Secret_with_no_mount:
    - 'Deployment/app: Deployment/app needs Secret/s, which the CSI driver syncs from SecretProviderClass/c only while a pod mounts that class. No pod of the chart does, so the Secret never appears and the pods never start.'
TestRules/a_wait_for_a_late_migration:
    - 'Deployment/app: The init container wait-for-migrations of Deployment/app seems to wait for the post-install hook Job/migrate. With --wait, as under Flux, Helm runs that hook only once the pods are ready, so the install hangs until its timeout.'
TestRules/a_webhook_and_its_subject:
    - 'ValidatingWebhookConfiguration/demo: Helm registers ValidatingWebhookConfiguration/demo and at once sends Widget/w, which it must admit. Its server is part of the same release and is unlikely to be ready, so the install fails with "failed calling webhook".'
TestRules/a_webhook_on_its_own_pods:
    - 'ValidatingWebhookConfiguration/demo: ValidatingWebhookConfiguration/demo must admit the pods of Deployment/app, which serves it. Once it is registered and no such pod runs, none can be created.'
TestRules/a_workload_on_a_deleted_hook:
    - 'Deployment/app: Deployment/app uses Secret/s, which the release does not manage. Helm deletes Secret/s as soon as the hooks have run, and a pod that starts later cannot have it.'
TestRules/a_workload_on_a_hook:
    - 'Deployment/app: Deployment/app uses Secret/s, which the release does not manage. No upgrade updates Secret/s, and uninstall leaves it behind.'
TestRules/all_may_be_unavailable:
    - 'Deployment/app: Deployment/app has 1 replica and allows 1 to be unavailable. Helm 3''s --wait asks only for the difference, and so passes with no pod ready.'
TestRules/an_upgrade_hook_and_a_new_key:
    - 'Job/j: The pre-upgrade hook Job/j needs the key k of Secret/s, which is new in this revision and so not there yet. Its pod cannot start, and the upgrade fails at its timeout.'
TestRules/an_upgrade_hook_and_a_new_need:
    - 'Job/j: The pre-upgrade hook Job/j needs Secret/s, which Helm has not created yet at that point. Its pod cannot start, and the operation fails at its timeout.'
TestRules/equal_weights_go_by_name:
    - 'Job/j: The pre-install hook Job/j needs Secret/s, which Helm has not created yet at that point. Its pod cannot start, and the operation fails at its timeout.'
TestRules/no_room_to_surge:
    - 'Deployment/app: Any rollout of Deployment/app must start a new pod before it stops an old one. It requests 200m cpu with at most 199m free on a node, so the rollout never ends.'
TestRules/the_old_pod_is_huge:
    - 'Deployment/app: This upgrade''s rollout of Deployment/app must start a new pod before it stops an old one. It requests 100m cpu with at most 14m free on a node, so the rollout never ends.'
TestRules/too_big:
    - 'StatefulSet/s: The release requests 600m cpu (2 x 300m for StatefulSet/s), and 599m is free: 1m short. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
TestSizesAndNames/a_CronJob_of_53:
    - 'CronJob/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx: The name of CronJob/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx, of 53 characters, is refused: must be no more than 52 characters.'
TestSizesAndNames/a_Service_of_64:
    - 'Service/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx: The name of Service/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx, of 64 characters, is refused: must be no more than 63 characters.'
TestSizesAndNames/a_StatefulSet_of_53:
    - 'StatefulSet/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx: The name of StatefulSet/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx has 53 characters. Past 52, the label that it gives its pods is too long, and none is created.'
TestSizesAndNames/a_byte_too_many:
    - 'ConfigMap/c: The data of ConfigMap/c is 1025 KiB, and the limit is 1024 KiB.'
TestSizesAndNames/a_digit_too_early:
    - 'Service/1a: The name of Service/1a, of 2 characters, is refused: a DNS-1035 label must consist of lower case alphanumeric characters or ''-'', start with an alphabetic character, and end with an alphanumeric character (e.g. ''my-name'',  or ''abc-123'', regex used for validation is ''[a-z]([-a-z0-9]*[a-z0-9])?'').'
TestSizesAndNames/a_port's_name:
    - 'Deployment/app: Deployment/app is refused: ports: Invalid value: "http-metrics-port": must be no more than 15 characters.'
TestSizesAndNames/a_record_that_does_not_compress:
    - 'Secret/sh.helm.release.v1.demo.v1: Helm keeps the chart''s files and all its manifests in one Secret. Compressed, they come to 1309 KiB, and the limit is 1024 KiB.'
TestSizesAndNames/one_label_on_two:
    - 'Secret/a: Secret/a is refused: metadata.labels: Invalid value: "1.0@sha256:abc": a valid label must be an empty string or consist of alphanumeric characters, ''-'', ''_'' or ''.'', and must start and end with an alphanumeric character (e.g. ''MyValue'',  or ''my_value'',  or ''12345'', regex used for validation is ''(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?''). The same holds for Secret/b.'
TestUpgrades/Keep_with_a_capital:
    - 'PersistentVolumeClaim/d: PersistentVolumeClaim/d is no longer in the chart. The upgrade deletes it and the data on its volume, and Helm reports success.'
TestUpgrades/a_bare_pod:
    - 'Pod/p: The upgrade changes spec.containers of Pod/p, which cannot be changed. The API server refuses it and the upgrade fails.'
TestUpgrades/a_binding_mode:
    - 'StorageClass/c: The upgrade changes volumeBindingMode of StorageClass/c, which cannot be changed. The API server refuses it and the upgrade fails.'
TestUpgrades/a_class_is_named:
    - 'PersistentVolumeClaim/d: The upgrade changes spec.storageClassName of PersistentVolumeClaim/d, which cannot be changed. The API server refuses it and the upgrade fails, unless the claim has that class.'
TestUpgrades/a_live_address:
    - 'Service/s: The upgrade changes spec.clusterIP of Service/s, which cannot be changed. The API server refuses it and the upgrade fails.'
TestUpgrades/a_manager_is_added:
    - 'Job/j: The upgrade changes spec.managedBy of Job/j, which cannot be changed. The API server refuses it and the upgrade fails.'
TestUpgrades/a_renamed_StatefulSet:
    - 'StatefulSet/new: StatefulSet/new takes the place of StatefulSet/old. Claims are named after their StatefulSet, so it comes up with empty volumes, and Helm reports success.'
TestUpgrades/completions:
    - 'Job/j: The upgrade changes spec.completions of Job/j, which cannot be changed. The API server refuses it and the upgrade fails.'
