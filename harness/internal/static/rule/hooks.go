package rule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

var hookNeedsResource = Rule{
	Name:     finding.HookNeedsResource,
	Scenario: "hook-needs-resource",
	Summary:  "A hook's pod needs an object that does not exist when the hook runs",
	Remedy: "Give the hook a copy under another name, as a hook of lower weight with the delete policy before-hook-creation,hook-succeeded. " +
		"The cost is a second copy that the release does not manage. Do not make the original a hook: an upgrade would delete it.",
	find: func(p *pass) {
		reported := map[plan.ID]bool{}
		for _, event := range []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete"} {
			release := p.Install
			if strings.HasSuffix(event, "upgrade") {
				release = p.Upgrade
			}
			for _, hook := range release.Hooks {
				if hook.Runs(event) && !reported[hook.ID] {
					reported[hook.ID] = p.checkHook(release, hook, event)
				}
			}
		}
	},
}

func (p *pass) checkHook(release *plan.Release, hook *plan.Object, event string) bool {
	missing, first := blockers(hook, func(need plan.Need) *plan.Object {
		suppliers := release.Suppliers(need.ID)
		if len(suppliers) == 0 || p.survives(need.ID, event) ||
			slices.ContainsFunc(suppliers, func(s *plan.Object) bool { return p.precedes(s, hook, event) }) {
			return nil
		}
		return suppliers[0]
	})
	if len(missing) == 0 {
		return p.checkHookSetting(release, hook, event)
	}
	when := "has not created yet"
	if other := missing[0]; event == "post-delete" || other.Hook != nil && !other.Runs(event) && !other.Lingers() && event != "pre-install" {
		when = "has already deleted"
	}
	severity, consequence := finding.Error, "Its pod cannot start, and the operation fails at its timeout."
	if !hook.Awaited() {
		severity, consequence = finding.Warning, "Its pods cannot start, and any hook that waits for them hangs."
	}
	hit := p.hit(severity, hook, "The %s hook %s needs %s, which Helm %s at that point. %s", event, hook, plain.Series(missing), when, consequence)
	hit.Others, hit.Need, hit.Event = missing, first, event
	return true
}

// checkHookSetting finds what a hook lacks beyond the objects that its pod names.
func (p *pass) checkHookSetting(release *plan.Release, hook *plan.Object, event string) bool {
	if namespace := release.FindOrdinary(plan.ID{Kind: "Namespace", Name: hook.Namespace}); event == "pre-install" && namespace != nil && hook.Namespace != release.Namespace {
		hit := p.hit(finding.Error, hook, "The %s hook %s is in %s, which Helm has not created yet at that point. The first install fails.", event, hook, namespace)
		hit.Others, hit.Event, hit.Refusal = []*plan.Object{namespace}, event, hook.Namespace+"*not found"
		return true
	}
	for _, need := range hook.Needs {
		if event != "pre-upgrade" || p.Previous == nil || need.Key == "" || need.Optional || len(release.Find(need.ID)) != 1 {
			continue
		}
		old, now := p.Previous.FindOrdinary(need.ID), release.FindOrdinary(need.ID)
		if old == nil || now == nil {
			continue
		}
		if _, had := content(old)[need.Key]; !had && content(now)[need.Key] != "" {
			hit := p.hit(finding.Error, hook, "The %s hook %s needs the key %s of %s, which is new in this revision and so not there yet. Its pod cannot "+
				"start, and the upgrade fails at its timeout.", event, hook, need.Key, now)
			hit.Others, hit.Event, hit.Need = []*plan.Object{now}, event, need
			return true
		}
	}
	if event == "pre-install" && hook.Awaited() {
		for _, pull := range hook.Pod.ImagePullSecrets {
			if secret := release.FindOrdinary(plan.ID{Kind: "Secret", Namespace: hook.Namespace, Name: pull.Name}); secret != nil && len(release.Find(secret.ID)) == 1 {
				p.skip("hook-needs-resource: whether the hook %s can pull its image without %s, which comes after it", hook, secret)
			}
		}
		for _, binding := range ofKind(release.Ordinary, "RoleBinding", "ClusterRoleBinding") {
			if slices.Contains(subjectsOf(binding), hook.Account()) {
				p.skip("hook-needs-resource: whether the hook %s needs the rights of %s, which comes after it", hook, binding)
			}
		}
	}
	return false
}

// precedes reports whether this same operation provides the supplier before it runs the hook.
func (p *pass) precedes(supplier, hook *plan.Object, event string) bool {
	switch {
	case supplier.InCRDs:
		return true
	case supplier.Hook == nil:
		return event == "post-install" || event == "post-upgrade" || event == "pre-delete" || event == "post-delete" && supplier.Kept()
	case supplier.Runs(event) && supplier.Hook.Position < hook.Hook.Position:
		return true
	}
	return strings.HasPrefix(event, "post-") && supplier.Runs("pre-"+strings.TrimPrefix(event, "post-")) && supplier.Lingers()
}

// survives reports whether an earlier operation left the object in the cluster.
func (p *pass) survives(id plan.ID, event string) bool {
	if strings.HasSuffix(event, "install") {
		return false
	}
	earlier := p.Install
	if p.Previous != nil && strings.HasSuffix(event, "upgrade") {
		earlier = p.Previous
	}
	return slices.ContainsFunc(earlier.Suppliers(id), func(s *plan.Object) bool {
		if s.Hook != nil {
			return s.Runs("pre-install", "post-install") && s.Lingers()
		}
		return event == "pre-upgrade" || event == "pre-delete" || s.Kept()
	})
}

var unmanagedDependency = Rule{
	Name:     finding.UnmanagedDependency,
	Scenario: "hook-lifecycle",
	Summary:  "A long-lived workload uses an object that is a hook",
	Remedy: "Make it an ordinary object. For releases that are installed, give it a new name or upgrade once with --take-ownership. " +
		"A hook that needs it then takes a copy of its own.",
	find: func(p *pass) {
		for _, o := range where(p.Install.Ordinary, longLived) {
			var hooks []*plan.Object
			var first plan.Need
			severity := finding.Warning
			for _, need := range o.Needs {
				found := p.Install.Find(need.ID)
				if len(found) == 0 || slices.ContainsFunc(found, func(f *plan.Object) bool { return f.Hook == nil }) || slices.Contains(hooks, found[0]) {
					continue
				}
				if len(hooks) == 0 {
					first = need
				}
				hooks = append(hooks, found[0])
				if !need.Optional && !slices.ContainsFunc(found, (*plan.Object).Lingers) {
					severity = finding.Error
				}
			}
			if len(hooks) > 0 {
				hit := p.hit(severity, o, "%s uses %s, which the release does not manage. %s", o, plain.Series(hooks), fateOf(hooks))
				hit.Others, hit.Need = hooks, first
			}
		}
	},
}

func fateOf(hooks []*plan.Object) string {
	hook := hooks[max(0, slices.IndexFunc(hooks, func(h *plan.Object) bool { return !h.Lingers() }))]
	switch {
	case !hook.Lingers():
		return fmt.Sprintf("Helm deletes %s as soon as the hooks have run, and a pod that starts later cannot have it.", hook)
	case hook.RecreatedOnUpgrade():
		return fmt.Sprintf("Each upgrade deletes %s and creates it again under the running pods, and uninstall leaves it behind.", hook)
	}
	return fmt.Sprintf("No upgrade updates %s, and uninstall leaves it behind.", hook)
}

var postHookDeadlock = Rule{
	Name:     finding.PostHookDeadlock,
	Scenario: "post-hook-deadlock",
	Summary:  "Pods wait for something that only a post-install hook provides",
	Remedy: "Make the hook an ordinary object; a Job then needs a new name in each revision. Or make it a pre-install hook, " +
		"which cannot use the release's other objects, and which is neither updated nor removed with the release.",
	find: findPostHookDeadlocks,
}

const deadlock = "With --wait, as under Flux, Helm runs that hook only once the pods are ready, so the install hangs until its timeout."

func findPostHookDeadlocks(p *pass) {
	// A Secret that a Job makes is never rendered. Its name in the Job's arguments is the only trace.
	madeLate, madeEarlier := map[string]*plan.Object{}, map[string]bool{}
	var migration *plan.Object
	for _, o := range p.Install.All() {
		late := o.Runs("post-install") && !o.Runs("pre-install") && o.Awaited()
		for _, word := range arguments(o) {
			if late && madeLate[word] == nil {
				madeLate[word] = o
			} else if o.Hook == nil && o.Awaited() || o.Runs("pre-install") {
				madeEarlier[word] = true
			}
		}
		if late && migrates.MatchString(o.Name) {
			migration = o
		}
	}
	writers := p.accountsThatMay(p.Install, "secrets", "configmaps")
	for _, o := range ofKind(p.Install.Ordinary, "Deployment", "StatefulSet", "DaemonSet", "Pod") {
		guessed := false
		hooks, first := blockers(o, func(need plan.Need) *plan.Object {
			suppliers := p.Install.Suppliers(need.ID)
			if maker := madeLate[need.Name]; len(suppliers) == 0 && maker != nil && !madeEarlier[need.Name] && writers[maker.Account()] &&
				(need.Kind == "Secret" || need.Kind == "ConfigMap") && !slices.ContainsFunc(maker.Required(), func(n plan.Need) bool { return n.ID == need.ID }) {
				guessed = true
				return maker
			}
			if len(suppliers) == 0 || slices.ContainsFunc(suppliers, func(s *plan.Object) bool { return !s.Runs("post-install") || s.Runs("pre-install") }) {
				return nil
			}
			return suppliers[0]
		})
		if len(hooks) > 0 {
			how := "comes from"
			if guessed {
				how = "is not rendered and seems to be made by"
			}
			hit := p.hit(finding.Warning, o, "%s needs %s, which %s the post-install hook %s. %s", o, first.ID, how, hooks[0], deadlock)
			hit.Others, hit.Need, hit.Guessed = hooks, first, guessed
		} else if waiter := migrationWaiter(o); waiter != "" && migration != nil {
			hit := p.hit(finding.Warning, o, "The init container %s of %s seems to wait for the post-install hook %s. %s", waiter, o, migration, deadlock)
			hit.Others, hit.Guessed = []*plan.Object{migration}, true
		}
	}
}

var (
	migrates   = regexp.MustCompile(`(?i)migrat`)
	waits      = regexp.MustCompile(`(?i)(wait|check).*migrat|migrat.*(wait|check)`)
	notInNames = regexp.MustCompile(`[^a-z0-9.-]+`)
)

func migrationWaiter(o *plan.Object) string {
	for _, c := range o.Pod.InitContainers {
		if waits.MatchString(c.Name) {
			return c.Name
		}
	}
	return ""
}

// arguments lists the words of the commands, arguments and literal variables of the object's containers.
func arguments(o *plan.Object) []string {
	if !o.Awaited() {
		return nil
	}
	var text strings.Builder
	for _, c := range o.Containers() {
		fmt.Fprintln(&text, c.Command, c.Args)
		for _, variable := range c.Env {
			fmt.Fprintln(&text, variable.Value)
		}
	}
	return notInNames.Split(text.String(), -1)
}
