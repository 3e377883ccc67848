package rule

import (
	"fmt"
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

// randomKeys lists the keys of a Secret whose values differ between two renderings of the same upgrade.
func (p *pass) randomKeys(secret *plan.Object) []string {
	if p.Again == nil || secret.Kind != "Secret" {
		return nil
	}
	twins := where(p.Again.Find(secret.ID), func(o *plan.Object) bool { return o.Ordinary() == secret.Ordinary() })
	if len(twins) == 0 {
		return nil
	}
	first, second := content(secret), content(twins[0])
	return slices.DeleteFunc(slices.Sorted(maps.Keys(first)), func(key string) bool {
		return first[key] == second[key] || bcrypt.MatchString(first[key]) // a new salt leaves the password as it was
	})
}

var bcrypt = regexp.MustCompile(`\$2[aby]\$\d\d\$`)

var regeneratedSecret = Rule{
	Name:     finding.RegeneratedSecret,
	Scenario: "regenerated-secret",
	Summary:  "A Secret gets a new random value on every upgrade",
	Remedy: "Reuse the stored value with lookup, which finds nothing under `helm template` or Argo CD; or take the name of an existing " +
		"Secret as a value, which someone then has to create.",
	find: func(p *pass) {
		for _, secret := range ofKind(p.Upgrade.All(), "Secret") {
			// A hook that is deleted once it has run is meant to be new each time.
			if secret.Hook != nil && (!secret.Runs("pre-upgrade", "post-upgrade") || !secret.Lingers()) {
				continue
			}
			keys := p.randomKeys(secret)
			if len(keys) == 0 || p.rollsWith(secret) {
				continue
			}
			hit := p.hit(finding.Warning, secret, "Every upgrade gives %s a new value for %s, and no lookup keeps the old "+
				"one. Whatever stored or trusted the old value stops working, often at a later restart.",
				secret, plain.SeriesOf(keys))
			if trusting := p.trusting(secret); len(trusting) > 0 {
				hit.Remedy = fmt.Sprintf("Reuse the stored certificate with lookup, and take the caBundle of %s from that "+
					"same lookup. To keep one of the two while the other changes makes every call fail. Or have a "+
					"certificate controller fill in both.", plain.Series(trusting))
			}
		}
	},
}

// rollsWith reports whether a new value of the Secret reaches all that use it at once, and none has a volume in which
// the old one could last.
func (p *pass) rollsWith(secret *plan.Object) bool {
	users := where(p.Upgrade.Ordinary, func(o *plan.Object) bool {
		return longLived(o) && slices.ContainsFunc(o.Needs, func(n plan.Need) bool { return n.ID == secret.ID })
	})
	return len(users) > 0 && !slices.ContainsFunc(users, func(o *plan.Object) bool {
		again := p.Again.FindOrdinary(o.ID)
		stores := len(claimTemplates(o)) > 0 ||
			slices.ContainsFunc(o.Needs, func(n plan.Need) bool { return n.Use == plan.AsClaim })
		return stores || again == nil || reflect.DeepEqual(again.PodTemplate(), o.PodTemplate())
	})
}

// trusting lists the objects whose caBundle is drawn anew along with a Secret that holds a certificate.
func (p *pass) trusting(secret *plan.Object) []*plan.Object {
	if !strings.Contains(fmt.Sprint(content(secret)), "BEGIN CERTIFICATE") {
		return nil
	}
	bearers := ofKind(p.Upgrade.All(), "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService", kube.CRD)
	return where(bearers, func(o *plan.Object) bool {
		again := first(p.Again.Find(o.ID))
		return again != nil && !reflect.DeepEqual(again.Fields, o.Fields)
	})
}

var staleConfig = Rule{
	Name:     finding.StaleConfig,
	Scenario: "stale-config",
	Summary:  "Configuration changes and no pod restarts",
	Remedy:   "Put a checksum of the configuration into an annotation of the pod template. The cost is a rollout on every change of it.",
	find: func(p *pass) {
		for _, o := range ofKind(p.Upgrade.Ordinary, "Deployment", "StatefulSet", "DaemonSet") {
			if hasAnnotation(o.Fields, reloader) {
				continue
			}
			if p.Previous != nil {
				p.staleAfterUpgrade(o)
			} else if configs := p.configsOf(o, func(n plan.Need, c *plan.Object) bool { return n.ReadOnce && c.Kind == "ConfigMap" }); len(configs) > 0 &&
				!hasAnnotation(o.PodTemplate(), checksum) {
				p.hit(finding.Note, o, "%s reads %s once, at its start, and has no checksum annotation. An upgrade that changes only that "+
					"restarts no pod.", o, plain.Series(configs)).Others = configs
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
		if config != nil && (need.Kind == "ConfigMap" || need.Kind == "Secret") && !slices.Contains(configs, config) && keep(need, config) {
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
	if configs := p.configsOf(o, func(n plan.Need, c *plan.Object) bool { return n.ReadOnce && changed(c) }); len(configs) > 0 {
		p.hit(finding.Warning, o, message+"The pods keep the old values until something else restarts them.", plain.Series(configs), o).Others = configs
	} else if configs := p.configsOf(o, func(_ plan.Need, c *plan.Object) bool { return changed(c) }); len(configs) > 0 &&
		!slices.ContainsFunc(o.Containers(), func(c corev1.Container) bool { return strings.Contains(c.Name, "reload") }) {
		p.hit(finding.Note, o, message+"The files change, which helps only if the program reads them again.", plain.Series(configs), o).Others = configs
	}
}
