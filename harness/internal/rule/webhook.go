package rule

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plan"
)

var webhookNotReady = Rule{
	Name: "webhook-not-ready", Scenario: "webhook-not-ready",
	Summary: "A fail-closed webhook is registered before it serves, and the release's own objects must pass it",
	Remedy: "Exempt those objects with a label and an objectSelector, at the cost of their going unchecked; or install them in a later " +
		"release, after a --wait.",
	find: func(p *pass) {
		crds := definitions(p.Install.All())
		for _, config := range ofKind(p.Install.All(), "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration") {
			if !config.Ordinary() && !lingersFromPreInstall(config) {
				continue
			}
			webhooks := slices.DeleteFunc(kube.Maps(config.Fields, "webhooks"), func(w map[string]any) bool { return !p.servedHereAndClosed(config, w) })
			refused := where(p.Install.Ordinary, func(o *plan.Object) bool {
				return o.Batch > config.Batch && slices.ContainsFunc(webhooks, func(w map[string]any) bool { return intercepts(w, o, crds[kindOf(o)]) })
			})
			if server := p.blockedServer(webhooks); server != nil {
				hit := p.hit(Warning, config, "%s must admit the pods of %s, which serves it. Once it is registered and no such pod runs, "+
					"none can be created.", config, server)
				hit.Others, hit.Refusal, hit.Guessed = []*plan.Object{server}, "failed calling webhook", true
			} else if len(refused) > 0 {
				hit := p.hit(Warning, config, "Helm registers %s and at once sends %s, which it must admit. Its server is part of the same release "+
					"and is unlikely to be ready, so the install fails with \"failed calling webhook\".", config, list(refused))
				hit.Others, hit.Refusal, hit.Guessed = refused, "failed calling webhook", true
			}
		}
	},
}

// blockedServer finds the workload behind a webhook whose own pods the webhook intercepts.
func (p *pass) blockedServer(webhooks []map[string]any) *plan.Object {
	for _, w := range webhooks {
		selector := map[string]any{"matchLabels": kube.Map(p.serviceOf(w).Fields, "spec", "selector")}
		for _, o := range where(p.Install.Ordinary, longLived) {
			pod := &plan.Object{ID: plan.ID{Kind: "Pod", Namespace: o.Namespace}, Fields: o.PodTemplate()}
			if selects(selector, pod.Manifest().GetLabels()) && intercepts(w, pod, nil) {
				return o
			}
		}
	}
	return nil
}

func (p *pass) serviceOf(webhook map[string]any) *plan.Object {
	service := kube.Map(webhook, "clientConfig", "service")
	return p.Install.FindOrdinary(plan.ID{Kind: "Service", Namespace: kube.Text(service, "namespace"), Name: kube.Text(service, "name")})
}

func (p *pass) servedHereAndClosed(config *plan.Object, webhook map[string]any) bool {
	if webhook["failurePolicy"] == "Ignore" || p.serviceOf(webhook) == nil {
		return false
	}
	if len(kube.Maps(webhook, "matchConditions")) > 0 {
		p.skip("webhook-not-ready: the matchConditions of %s in %s", kube.Text(webhook, "name"), config)
		return false
	}
	return true
}

// intercepts reports whether creating the object calls the webhook. crd is the object's, if the chart has it.
func intercepts(webhook map[string]any, o, crd *plan.Object) bool {
	plural, _ := meta.UnsafeGuessKindToResource(kindOf(o).WithVersion(""))
	if crd != nil {
		plural.Resource = kube.Text(crd.Fields, "spec", "names", "plural")
	}
	if !slices.ContainsFunc(kube.Maps(webhook, "rules"), func(rule map[string]any) bool {
		return names(rule["operations"], "CREATE") && names(rule["apiGroups"], o.Group) && names(rule["resources"], plural.Resource)
	}) {
		return false
	}
	// Helm adds this label to every object that it sends, and Kubernetes the other to every namespace.
	own := o.Manifest().GetLabels()
	if o.Name != "" {
		own = labels.Merge(own, labels.Set{"app.kubernetes.io/managed-by": "Helm"})
	}
	return selects(kube.Map(webhook, "objectSelector"), own) &&
		(o.Namespace == "" || selects(kube.Map(webhook, "namespaceSelector"), labels.Set{"kubernetes.io/metadata.name": o.Namespace}))
}

// selects takes a missing selector to match everything, and a malformed one nothing.
func selects(fields map[string]any, set labels.Set) bool {
	var typed metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &typed); err != nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && selector.Matches(set)
}
