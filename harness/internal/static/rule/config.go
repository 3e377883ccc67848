package rule

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// content gives the values of a Secret or a ConfigMap, by key.
func content(o *plan.Object) map[string]string {
	if o.Kind == "Secret" {
		return kube.SecretValues(o.Manifest())
	}
	values := map[string]string{}
	for _, field := range []string{"data", "binaryData"} {
		for key := range kube.Map(o.Fields, field) {
			values[key] = kube.Text(o.Fields, field, key)
		}
	}
	return values
}

var staleConfig = Rule{
	Name:     finding.StaleConfig,
	Scenario: "stale-config",
	Summary:  "Configuration changes and no pod restarts",
	Remedy: "Put a checksum of the configuration into an annotation of the pod template. " +
		"The cost is a rollout on every change of it.",
	find: func(p *pass) {
		for _, o := range ofKind(p.Upgrade.Ordinary, "Deployment", "StatefulSet", "DaemonSet") {
			if hasAnnotation(o.Fields, reloader) {
				continue
			}
			if p.Previous != nil {
				p.staleAfterUpgrade(o)
			} else if configs := p.configsOf(o, func(n plan.Need, c *plan.Object) bool {
				return n.ReadOnce &&
					c.Kind == "ConfigMap"
			}); len(configs) > 0 &&
				!hasAnnotation(o.PodTemplate(), checksum) {
				p.hit(finding.Note, o,
					"%s reads %s once, at its start, and has no checksum annotation. An upgrade that changes only that "+
						"restarts no pod.", o, plain.Series(configs)).readsOnce(configs)
			}
		}
	},
}

var (
	reloader = regexp.MustCompile(`(?i)reloader|wave\.pusher`)
	checksum = regexp.MustCompile(`(?i)checksum|hash|sha256|digest|rollme`)
)

func hasAnnotation(fields map[string]any, key *regexp.Regexp) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(kube.Map(fields, "metadata", "annotations"))), key.MatchString)
}

func (p *pass) configsOf(o *plan.Object, keep func(plan.Need, *plan.Object) bool) []*plan.Object {
	var configs []*plan.Object
	for _, need := range o.Needs {
		config := p.Upgrade.FindOrdinary(need.ID)
		if config != nil && (need.Kind == "ConfigMap" || need.Kind == "Secret") && !slices.Contains(configs, config) &&
			keep(need, config) {
			configs = append(configs, config)
		}
	}
	return configs
}

func (p *pass) staleAfterUpgrade(o *plan.Object) {
	if old := p.Previous.FindOrdinary(o.ID); old == nil || !reflect.DeepEqual(old.PodTemplate(), o.PodTemplate()) {
		return
	}
	changed := func(config *plan.Object) bool {
		old := p.Previous.FindOrdinary(config.ID)
		return old != nil && !maps.Equal(content(old), content(config)) && len(p.randomKeys(config)) == 0
	}
	const message = "The upgrade changes %s, but not the pod template of %s, so no pod restarts. "
	if configs := p.configsOf(o,
		func(n plan.Need, c *plan.Object) bool { return n.ReadOnce && changed(c) }); len(configs) > 0 {
		p.hit(finding.Warning, o, message+"The pods keep the old values until something else restarts them.",
			plain.Series(configs), o).readsOnce(configs)
	} else if configs := p.configsOf(o, func(_ plan.Need, c *plan.Object) bool { return changed(c) }); len(configs) > 0 &&
		!slices.ContainsFunc(o.Containers(), func(c corev1.Container) bool { return strings.Contains(c.Name, "reload") }) {
		p.hit(finding.Note, o, message+"The files change, which helps only if the program reads them again.",
			plain.Series(configs), o).at(o.PathsTo(configs[0].ID)...).Others = configs
	}
}

// readsOnce points at where the pods name the configuration, and repairs it with a checksum.
func (h *Hit) readsOnce(configs []*plan.Object) {
	h.Others = configs
	h.at(h.Object.PathsTo(configs[0].ID)...).
		change(Checksum, kube.PodTemplatePath(h.Object.Kind).To("metadata", "annotations"))
}
