TestALiveClusterCountsByNodeAndByQuota/enough_in_all,_and_on_no_node:
    - 'StatefulSet/s: 1 of the 1 pods of StatefulSet/s find no node: each requests 300m cpu with at most 200m free on a node. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
TestALiveClusterCountsByNodeAndByQuota/over_the_quota:
    - 'StatefulSet/s: The release takes 300m of requests.cpu, and ResourceQuota/ leaves 299m. Pods are refused, and a waiting install is locked until its timeout.'
TestALiveClusterCountsByNodeAndByQuota/room_only_behind_a_taint:
    - 'StatefulSet/s: The release requests 300m cpu (1 x 300m for StatefulSet/s), and 200m is free: 100m short. Pods stay Pending unless a node is added or others are preempted, and a waiting install is locked until its timeout.'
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
    - 'CustomResourceDefinition/widgets.example.com: CustomResourceDefinition/widgets.example.com has changed, but Helm applies crds/ only on install. After the upgrade the cluster keeps the old schema, and refuses or drops the new fields.'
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
    - 'ValidatingWebhookConfiguration/w: Helm registers ValidatingWebhookConfiguration/w and at once sends Widget/w, which it must admit. Its server is part of the same release and is unlikely to be ready, so the install fails with "failed calling webhook".'
TestRules/a_webhook_on_its_own_pods:
    - 'ValidatingWebhookConfiguration/w: ValidatingWebhookConfiguration/w must admit the pods of Deployment/app, which serves it. Once it is registered and no such pod runs, none can be created.'
TestRules/a_workload_on_a_deleted_hook:
    - 'Deployment/app: Deployment/app uses Secret/s, which the release does not manage. Helm deletes Secret/s as soon as the hooks have run, and a pod that starts later cannot have it.'
TestRules/a_workload_on_a_hook:
    - 'Deployment/app: Deployment/app uses Secret/s, which the release does not manage. No upgrade updates Secret/s, and uninstall leaves it behind.'
TestRules/all_may_be_unavailable:
    - 'Deployment/app: Deployment/app has 1 replica(s) and allows 1 to be unavailable. Helm 3''s --wait asks only for the difference, and so passes with no pod ready.'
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
