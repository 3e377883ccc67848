package rule

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// frozen is a field that the API server does not let change.
type frozen struct {
	path     string
	fallback any    // what the server takes when the field is left out; nil where that is the cluster's choice
	refusal  string // "" for the usual text
}

var frozenFields = map[string][]frozen{
	"Job":        {{path: "spec.template"}, {path: "spec.selector"}, {"spec.completionMode", "NonIndexed", ""}},
	"Deployment": {{path: "spec.selector"}},
	"DaemonSet":  {{path: "spec.selector"}},
	"ReplicaSet": {{path: "spec.selector"}},
	"StatefulSet": {
		{path: "spec.selector"}, {"spec.serviceName", "", ""}, {"spec.volumeClaimTemplates", []any{}, ""}, {"spec.podManagementPolicy", "OrderedReady", ""},
	},
	"RoleBinding":           {{"roleRef.kind", nil, "roleRef"}, {"roleRef.name", nil, "roleRef"}},
	"ClusterRoleBinding":    {{"roleRef.kind", nil, "roleRef"}, {"roleRef.name", nil, "roleRef"}},
	"Secret":                {{"type", "Opaque", ""}},
	"PersistentVolumeClaim": {{path: "spec.storageClassName"}, {path: "spec.accessModes"}, {"spec.volumeMode", "Filesystem", ""}},
	"StorageClass":          {{"provisioner", nil, "orbidden"}, {"parameters", map[string]any{}, "orbidden"}, {"reclaimPolicy", "Delete", "orbidden"}},
	"PriorityClass":         {{"value", nil, "may not be changed"}},
}

var immutableField = Rule{
	Name:     finding.ImmutableField,
	Scenario: "immutable-field",
	Summary:  "An upgrade changes a field that cannot be changed",
	Remedy: "Keep the field stable: no version in a selector or a claim template. Give a Job a name that changes with the revision, at the cost " +
		"of running it on every upgrade. Otherwise delete the object first, which interrupts it.",
	find: func(p *pass) {
		if p.Previous == nil {
			p.Wanted = append(p.Wanted, "immutable-field, against another version"+wantsPrevious)
		}
		for _, o := range p.Upgrade.Ordinary {
			old := cmp.Or(p.Previous, p.Install).FindOrdinary(o.ID) // a chart can differ from itself, by its revision or by chance
			if old == nil || old == o || o.Custom() {
				continue
			}
			fields, refusal := frozenChanges(old, o)
			if len(fields) == 0 {
				continue
			}
			severity, unless := finding.Error, ""
			if kube.Field(old.Fields, "spec", "ttlSecondsAfterFinished") != nil {
				severity, unless = finding.Warning, ", unless the old Job has expired by then"
			} else if o.Kind == "StatefulSet" && p.recreatesStatefulSets() {
				severity, unless = finding.Warning, ", unless a pre-upgrade hook deletes it first"
			}
			p.hit(severity, o, "The upgrade changes %s of %s, which cannot be changed. The API server refuses it and the upgrade fails%s.",
				plain.SeriesOf(fields), o, unless).Refusal = refusal
		}
	},
}

func (p *pass) recreatesStatefulSets() bool {
	return slices.ContainsFunc(p.Upgrade.Hooks, func(o *plan.Object) bool {
		words := arguments(o)
		return o.Runs("pre-upgrade") && slices.Contains(words, "delete") && (slices.Contains(words, "statefulset") || slices.Contains(words, "sts"))
	})
}

func frozenChanges(old, o *plan.Object) (fields []string, refusal string) {
	refusal = "immutable"
	for _, f := range frozenFields[o.Kind] {
		value := func(o *plan.Object) any {
			if v := kube.Field(o.Fields, strings.Split(f.path, ".")...); v != nil {
				return v
			}
			return f.fallback
		}
		if before, after := value(old), value(o); before != nil && after != nil && !reflect.DeepEqual(normal(before), normal(after)) {
			fields, refusal = append(fields, f.path), cmp.Or(f.refusal, refusal)
		}
	}
	if o.Kind == "Service" && (kube.Text(old.Fields, "spec", "clusterIP") != "None") && kube.Text(o.Fields, "spec", "clusterIP") == "None" &&
		kube.Text(old.Fields, "spec", "type") != "ExternalName" {
		fields, refusal = append(fields, "spec.clusterIP"), "may not change"
	}
	if size := []string{"spec", "resources", "requests", "storage"}; o.Kind == "PersistentVolumeClaim" &&
		quantity(kube.Field(o.Fields, size...)) < quantity(kube.Field(old.Fields, size...)) {
		fields, refusal = append(fields, "the size, to less,"), "less than"
	}
	if old.Fields["immutable"] == true && !maps.Equal(content(old), content(o)) {
		fields = append(fields, "data")
	}
	return fields, refusal
}

// serverDefaults are values that the API server fills in, so that writing them out changes nothing.
var serverDefaults = map[string]string{
	"volumeMode": "Filesystem", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "protocol": "TCP",
	"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "apiVersion": "v1", "kind": "PersistentVolumeClaim",
}

// quantities spells each amount in one way, as the API server compares them by value.
func quantities(amounts map[string]any) map[string]any {
	spelt := map[string]any{}
	for name, amount := range amounts {
		if amount != nil {
			spelt[name] = quantity(amount)
		}
	}
	return spelt
}

func quantity(amount any) float64 {
	parsed, _ := resource.ParseQuantity(fmt.Sprint(amount)) // the API server refuses a malformed one
	return math.Round(parsed.AsApproximateFloat64() * 1000)
}

// normal drops what is empty or a default, which the API server does not tell from what is absent.
func normal(value any) any {
	switch v := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, field := range v {
			if key == "requests" || key == "limits" {
				field = quantities(kube.Map(v, key))
			}
			field = normal(field)
			if field != nil && (serverDefaults[key] == "" || field != serverDefaults[key]) {
				kept[key] = field
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var items []any
		for _, item := range v {
			items = append(items, normal(item))
		}
		if items == nil {
			return nil
		}
		return items
	case string:
		if v == "" {
			return nil
		}
	}
	return value
}

var deletedOnUpgrade = Rule{
	Name:          finding.DeletedOnUpgrade,
	Scenario:      "moved-into-hook",
	NeedsPrevious: true,
	Summary:       "An upgrade deletes an object that is still wanted, or that holds data",
	Remedy: "First release a version that adds helm.sh/resource-policy: keep to the object, at the cost of one more upgrade and of an " +
		"object that Helm no longer removes. A hook must also not delete it before it runs. Or give the new object another name.",
	find: func(p *pass) {
		for _, o := range p.Upgrade.Ordinary {
			if old := p.Previous.Find(o.ID); len(old) > 0 && p.Previous.FindOrdinary(o.ID) == nil && (old[0].InCRDs || old[0].Lingers()) {
				p.skip("whether Helm can adopt %s, which the previous release did not manage; the upgrade may need --take-ownership", o)
			}
		}
		for _, old := range p.Previous.Ordinary {
			if old.Kept() || old.Awaited() || p.Upgrade.FindOrdinary(old.ID) != nil {
				continue
			}
			loss := map[string]string{
				kube.CRD: " and every object of its kind", "PersistentVolumeClaim": " and the data on its volume", "Namespace": " and everything in it",
			}[old.Kind]
			const reports = "and Helm reports success."
			switch now := p.Upgrade.Find(old.ID); {
			case len(now) > 0 && now[0].InCRDs:
				p.hit(finding.Error, now[0], "%s moves from the templates to crds/. The upgrade deletes it%s, %s", old, loss, reports)
			case len(now) > 0 && loss == "" && now[0].Runs("post-upgrade"):
				p.hit(finding.Warning, now[0], "%s becomes a hook. The upgrade deletes it, and it is missing until the post-upgrade hooks run.", old)
			case len(now) > 0 && (loss != "" || p.usedOutsideHooks(old.ID) || now[0].Lingers() && old.Custom()):
				p.hit(finding.Error, now[0], "%s becomes a hook under the same name, and so drops out of the release. The upgrade deletes it%s, %s", old, loss, reports)
			case len(now) > 0 && now[0].Lingers():
				p.hit(finding.Warning, now[0], "%s becomes a hook under the same name, and so drops out of the release. The upgrade deletes it, %s", old, reports)
			case loss != "":
				p.hit(finding.Error, old, "%s is no longer in the chart. The upgrade deletes it%s, %s", old, loss, reports)
			}
		}
	},
}

func (p *pass) usedOutsideHooks(id plan.ID) bool {
	if p.used == nil {
		p.used = map[plan.ID]bool{}
		for _, o := range p.Upgrade.Ordinary {
			for _, need := range o.Required() {
				p.used[need.ID] = true
			}
		}
	}
	return p.used[id]
}
