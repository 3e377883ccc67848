package rule

import (
	"cmp"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// accountsThatMay finds the accounts that the release lets write any of the resources. What a Job is allowed to do
// says more about it than its name. A role from outside the chart, such as cluster-admin, is taken to allow it.
func (p *pass) accountsThatMay(release *plan.Release, resources ...string) map[plan.ID]bool {
	allows := func(role *plan.Object) bool {
		return slices.ContainsFunc(kube.Maps(role.Fields, "rules"), func(rule map[string]any) bool {
			return names(rule["resources"], resources...) && names(rule["verbs"], "create", "update", "patch")
		})
	}
	accounts := map[plan.ID]bool{}
	for _, binding := range ofKind(release.All(), "RoleBinding", "ClusterRoleBinding") {
		role := plan.ID{Group: binding.Group, Kind: kube.Text(binding.Fields, "roleRef", "kind"),
			Name: kube.Text(binding.Fields, "roleRef", "name")}
		if role.Kind == "Role" {
			role.Namespace = binding.Namespace
		}
		if found := release.Find(role); len(found) > 0 && !slices.ContainsFunc(found, allows) {
			continue
		}
		for _, subject := range subjectsOf(binding) {
			accounts[subject] = true
		}
	}
	return accounts
}

func subjectsOf(binding *plan.Object) []plan.ID {
	var subjects []plan.ID
	for _, s := range kube.Maps(binding.Fields, "subjects") {
		subjects = append(subjects, plan.ID{Kind: kube.Text(s, "kind"),
			Namespace: cmp.Or(kube.Text(s, "namespace"), binding.Namespace), Name: kube.Text(s, "name")})
	}
	return subjects
}

// names reports whether a list of a policy holds any of the words, or *.
func names(field any, words ...string) bool {
	items, _ := field.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		text, _ := item.(string)
		return text == "*" || text == "*/*" || slices.Contains(words, text)
	})
}
