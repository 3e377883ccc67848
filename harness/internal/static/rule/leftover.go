package rule

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

var leftoverHook = Rule{
	Name:     finding.LeftoverHook,
	Scenario: "leftover-hook",
	Summary:  "A hook stays in the cluster, where it blocks the next run of itself",
	Remedy: "Add before-hook-creation to its helm.sh/hook-delete-policy, at the cost of the last run's logs when the " +
		"next one starts.",
	find: func(p *pass) {
		for _, hook := range p.Install.Hooks {
			policies := hook.DeletePolicies()
			if slices.Contains(policies, "before-hook-creation") || hook.Kind == kube.CRD || p.isShortLived(hook) ||
				len(hook.Hook.Events) == 0 {
				continue
			}
			severity := finding.Warning
			if hook.Runs("test") && len(hook.Hook.Events) == 1 {
				severity = finding.Note
			}
			switch {
			case hook.Lingers() && hook.Runs("pre-upgrade", "post-upgrade") &&
				(hook.Awaited() || !p.traits.Applies):
				hit := p.hit(severity, hook, "The hook %s is not deleted when it succeeds, nor before it runs again. The next "+
					"upgrade fails with \"already exists\", or under Helm 4 does not run it again.", hook)
				hit.deletesFirst().Refusal = "already exists"
			case hook.Awaited() && !hook.Lingers() && !slices.Contains(policies, "hook-failed"):
				p.hit(severity, hook, "The hook %s is deleted only when it succeeds. Once it has failed it stays, and every "+
					"later try fails until someone deletes it.", hook).deletesFirst()
			}
		}
	},
}

// deletesFirst points at a hook's delete policy, and repairs it.
func (h *Hit) deletesFirst() *Hit {
	key, policy := "helm.sh/hook-delete-policy", "before-hook-creation"
	if argo := "argocd.argoproj.io/hook-delete-policy"; h.Object.Annotation(argo) != "" {
		key, policy = argo, "BeforeHookCreation"
	}
	return h.atValue(kube.Annotation(key)).annotate(h.Object, key, policy+","+h.Object.Annotation(key))
}

// longestShortLife is the seconds that it takes a person to see a failure, mend it and try again.
const longestShortLife = 600

// isShortLived reports whether a hook's name is free for its next run, since it expires or gets a new one each time.
func (p *pass) isShortLived(hook *plan.Object) bool {
	renamed := hook.Runs("pre-upgrade", "post-upgrade") && len(p.Upgrade.Find(hook.ID)) == 0 ||
		p.Again != nil && len(p.Upgrade.Find(hook.ID)) > 0 && len(p.Again.Find(hook.ID)) == 0
	ttl, expires := kube.Field(hook.Fields, "spec", "ttlSecondsAfterFinished").(int64)
	return renamed || !named(hook) || expires && ttl <= longestShortLife
}

var stuckFinalizer = Rule{
	Name:     finding.StuckFinalizer,
	Scenario: "stuck-uninstall",
	Summary:  "An uninstall deletes an operator before the resources that wait for it",
	Remedy: "Delete the resource in a pre-delete hook that waits until it is gone, at the cost of an image with " +
		"kubectl and a Role; or put it in a release of its own, which is uninstalled first.",
	find: func(p *pass) {
		if slices.ContainsFunc(p.Install.Hooks, func(o *plan.Object) bool { return o.Runs("pre-delete") && o.Awaited() }) {
			return
		}
		crds := definitions(slices.Concat(p.Existing.Objects, p.Install.All()))
		custom := where(p.Install.Ordinary, func(o *plan.Object) bool { return crds[kindOf(o)] != nil && !o.Kept() })
		for _, alike := range groupBy(custom, func(o *plan.Object) string { return kindOf(o).String() }) {
			writers := p.accountsThatMay(p.Install, kube.Text(crds[kindOf(alike[0])].Fields, "spec", "names", "plural"))
			operators := where(p.Install.Ordinary, func(o *plan.Object) bool {
				return longLived(o) && writers[o.Account()] && o.Wave >= alike[0].Wave // waves are deleted from the last
			})
			if len(operators) > 0 {
				hit := p.hit(finding.Note, alike[0], "An uninstall deletes %s before %s. If that operator has put a finalizer "+
					"on it, nothing is left to lift it, and it never goes.%s", operators[0], alike[0], likewise(alike))
				hit.Others, hit.Guessed = operators[:1], true
				return
			}
		}
	},
}
