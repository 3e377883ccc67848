package rule

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

var regeneratedSecret = Rule{
	Name:     finding.RegeneratedSecret,
	Scenario: "regenerated-secret",
	Summary:  "A Secret gets a new random value on every upgrade",
	Remedy: "Reuse the stored value with lookup, which finds nothing under `helm template` or Argo CD; or take the name " +
		"of an existing Secret as a value, which someone then has to create.",
	WithWaves: "Give the value, or the name of an existing Secret, in the chart's values. Otherwise list the Secret's " +
		"data under ignoreDifferences, with the sync option RespectIgnoreDifferences=true, at the cost of no change to " +
		"it ever being synced.",
	find: func(p *pass) {
		for _, secret := range ofKind(p.Upgrade.All(), "Secret") {
			// A hook that is deleted once it has run is meant to be new each time.
			if secret.Hook == nil || secret.Runs("pre-upgrade", "post-upgrade") && secret.Lingers() {
				p.checkRandom(secret)
			}
		}
		p.checkBundles()
	},
}

func (p *pass) checkRandom(secret *plan.Object) {
	keys := p.randomKeys(secret)
	if len(keys) == 0 || secret.Hook == nil && p.isUnsynced(secret) {
		return
	}
	severity, harm := finding.Warning, "Whatever stored or trusted the old value stops working, often at a later restart."
	// Whoever makes a password a hook seldom wants a new one, so there a restart excuses only a certificate.
	if p.rollsWith(secret) && (secret.Hook == nil || isCertificate(secret)) {
		severity, harm = finding.Note, "Its pods restart with it, which is enough unless something else kept the old value."
	}
	var fields []kube.Path
	for _, key := range keys {
		fields = append(fields, secret.PathOfKey(key))
	}
	if p.traits.AsTemplate {
		p.hit(severity, secret, "%s renders with no cluster, so no lookup can keep the value of %s in %s, and every new "+
			"rendering draws another. %s", p.traits.Program, plain.SeriesOf(keys), secret, harm).at(fields...)
		return
	}
	hit := p.hit(severity, secret, "Every upgrade gives %s a new value for %s, and no lookup keeps the old one. %s",
		secret, plain.SeriesOf(keys), harm).at(fields...)
	if trusting := p.trusting(secret); len(trusting) > 0 {
		hit.Remedy = keepBundle(trusting)
	} else if secret.Namespace == p.Upgrade.Namespace {
		hit.change(KeepStored, fields...)
	}
}

// checkBundles finds a caBundle that is drawn anew while the certificate that it is to vouch for is kept.
func (p *pass) checkBundles() {
	certificates, bundles := where(ofKind(p.Upgrade.All(), "Secret"), isCertificate), p.randomBundles()
	if len(certificates) == 0 || len(bundles) == 0 ||
		slices.ContainsFunc(certificates, func(o *plan.Object) bool { return len(p.randomKeys(o)) > 0 }) {
		return
	}
	hit := p.hit(finding.Warning, bundles[0], "Every upgrade gives %s a new caBundle, while %s keeps its certificate. "+
		"The API server then no longer trusts it.%s", bundles[0], certificates[0], likewise(bundles))
	hit.at(kube.Path{}.Search(hit.Object.Fields, func(at kube.Path, _ any) bool { return at.Last() == "caBundle" })...)
	hit.Remedy = keepBundle(bundles)
}

func keepBundle(trusting []*plan.Object) string {
	return fmt.Sprintf("Reuse the stored certificate with lookup, and take the caBundle of %s from that same lookup. To "+
		"keep one of the two while the other changes makes every call fail.", plain.Series(trusting))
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
	once, again := content(secret), content(twins[0])
	return slices.DeleteFunc(slices.Sorted(maps.Keys(once)), func(key string) bool {
		return once[key] == again[key] || bcrypt.MatchString(once[key]) // a new salt leaves the password as it was
	})
}

var bcrypt = regexp.MustCompile(`\$2[aby]\$\d\d\$`)

// rollsWith reports whether a Secret's random values reach all that use them at once, and none of those has a volume in
// which an old one could last.
func (p *pass) rollsWith(secret *plan.Object) bool {
	keys := p.randomKeys(secret)
	users := where(p.Upgrade.Ordinary, func(o *plan.Object) bool {
		return len(keys) > 0 && longLived(o) && slices.ContainsFunc(o.Needs, func(n plan.Need) bool {
			return n.ID == secret.ID && (n.Key == "" || slices.Contains(keys, n.Key))
		})
	})
	return len(users) > 0 && !slices.ContainsFunc(users, func(o *plan.Object) bool {
		again := p.Again.FindOrdinary(o.ID)
		stores := len(claimTemplates(o)) > 0 ||
			slices.ContainsFunc(o.Needs, func(n plan.Need) bool { return n.Use == plan.AsClaim })
		return stores || again == nil || reflect.DeepEqual(again.PodTemplate(), o.PodTemplate())
	})
}

func isCertificate(secret *plan.Object) bool {
	return secret.Kind == "Secret" && strings.Contains(fmt.Sprint(content(secret)), "BEGIN CERTIFICATE")
}

// trusting lists the objects whose caBundle is drawn anew along with a Secret that holds a certificate.
func (p *pass) trusting(secret *plan.Object) []*plan.Object {
	if !isCertificate(secret) {
		return nil
	}
	return p.randomBundles()
}

// randomBundles lists the objects whose caBundle differs between two renderings of the same upgrade.
func (p *pass) randomBundles() []*plan.Object {
	if p.Again == nil {
		return nil
	}
	return where(p.Upgrade.All(), func(o *plan.Object) bool {
		again := first(p.Again.Find(o.ID))
		return again != nil && !slices.Equal(caBundles(again), caBundles(o))
	})
}

// caBundles lists those of a webhook configuration, an APIService or a CRD.
func caBundles(o *plan.Object) []string {
	bundles := []string{
		kube.Text(o.Fields, "spec", "caBundle"),
		kube.Text(o.Fields, "spec", "conversion", "webhook", "clientConfig", "caBundle"),
	}
	for _, w := range kube.Maps(o.Fields, "webhooks") {
		bundles = append(bundles, kube.Text(w, "clientConfig", "caBundle"))
	}
	return bundles
}
