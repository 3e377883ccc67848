// Package diagnose tells why a release is broken, and how to rescue it. A diagnosis is a function of a snapshot alone.
package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

// Report is the JSON of `shoal diagnose`.
type Report struct {
	FormatVersion int         `json:"formatVersion"`
	Releases      []Diagnosis `json:"releases"`
	// Unseen says what could not be read.
	Unseen []string `json:"unseen,omitempty"`
}

// Diagnosis is that of one release.
type Diagnosis struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Deployer  string `json:"deployer"`
	Status    string `json:"status"`
	Revision  int    `json:"revision,omitempty"`
	Healthy   bool   `json:"healthy"`
	// Causes has the one to look at first in front. Those of a healthy release have all healed.
	Causes []Cause `json:"causes"`

	// Latest and Previous are the revisions that a regression test is made from. Either may be nil.
	Latest   *snapshot.Record `json:"-"`
	Previous *snapshot.Record `json:"-"`
}

// Cause is one reason for which a release is broken.
type Cause struct {
	// Rule is one of `shoal check`, or one of the ordinary causes.
	Rule     finding.Rule `json:"rule"`
	Object   string       `json:"object"`
	Certain  bool         `json:"certain"`
	Healed   bool         `json:"healed,omitempty"`
	Message  string       `json:"message"`
	Evidence []string     `json:"evidence"`
	// Rescue has ways back to health, of which any one will do. The safest comes first.
	Rescue []Rescue `json:"rescue"`
	// Remedy says what to change, so that it does not come back.
	Remedy string `json:"remedy,omitempty"`

	// Symptom is what a run that reproduces it would see. It is the zero Pattern where that cannot be said.
	Symptom timeline.Pattern `json:"-"`
	// FreeCPU is the millicores that the node had for the release, or 0 if CPU is not the cause.
	FreeCPU int64 `json:"-"`

	// workload is the release's object at which the symptom shows, and lacks the one that its pods miss.
	workload, lacks snapshot.ID
	// pod is the one that shows it, or nil.
	pod *corev1.Pod
	// quota is the name of the one that is full, or "".
	quota string
	// isUnrecorded says that Helm has refused the operation before it stored a revision.
	isUnrecorded bool
	// isDeleting says that the workload is being deleted, and waits for a finalizer.
	isDeleting bool
	// blocking lists the workloads whose old pods, once stopped, make way for all the new ones.
	blocking []snapshot.ID
}

// Rescue is a command to type as it stands.
type Rescue struct {
	Command string `json:"command"`
	Cost    string `json:"cost"`
}

// The ordinary causes, which no chart shows.
const (
	Crash           finding.Rule = "crash"
	ImagePull       finding.Rule = "image-pull"
	FailingProbe    finding.Rule = "failing-probe"
	UnboundClaim    finding.Rule = "unbound-claim"
	FailedMount     finding.Rule = "failed-mount"
	MissingObject   finding.Rule = "missing-object"
	Quota           finding.Rule = "quota"
	Unschedulable   finding.Rule = "unschedulable"
	Finalizer       finding.Rule = "finalizer"
	FailedJob       finding.Rule = "failed-job"
	Refused         finding.Rule = "refused"
	PendingRelease  finding.Rule = "pending-release"
	StuckUninstall  finding.Rule = "stuck-uninstall"
	NothingDeployed finding.Rule = "nothing-deployed"
	StuckPod        finding.Rule = "statefulset-stuck"
	Unknown         finding.Rule = "unknown"
)

// Options say how the commands of a rescue reach the cluster.
type Options struct {
	Kubeconfig, Context string // each may be ""
}

// Of diagnoses the releases of a snapshot.
func Of(ctx context.Context, s *snapshot.Snapshot, o Options) (Report, error) {
	renderers := render.NewPool()
	defer renderers.Close()
	report := Report{FormatVersion: 1, Releases: []Diagnosis{}, Unseen: slices.Clone(s.Unseen)}
	for _, p := range patientsIn(s.Index(), o) {
		p.findings = sync.OnceValue(func() []rule.Hit {
			hits, err := p.applyRules(ctx, renderers)
			if err != nil {
				report.Unseen = append(report.Unseen, fmt.Sprintf("The rules could not be applied to the manifests of %s, so "+
					"it gets only ordinary causes: %s", p.name, secret.HideQuoted(err.Error())))
			}
			return hits
		})
		d := p.diagnose()
		// What an uninstall has kept is no release.
		isLeftOver := p.latest == nil && p.declaration == nil && d.Healthy && !s.IsBlind
		if !isLeftOver {
			report.Releases = append(report.Releases, d)
		}
		if p.isRemote {
			report.Unseen = append(report.Unseen, fmt.Sprintf("%s deploys to another cluster, so only its own status was "+
				"read.", kube.Name(p.declaration)))
		}
	}
	return report, ctx.Err()
}

// Healthy reports whether every release is.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r.Releases, func(d Diagnosis) bool { return !d.Healthy })
}

func (p *patient) diagnose() Diagnosis {
	d := Diagnosis{
		Name:      p.name,
		Namespace: p.namespace,
		Deployer:  p.via().Name(),
		Status:    p.status(),
		Causes:    p.causes(),
		Latest:    p.latest,
		Previous:  p.previous,
	}
	if p.previous == nil && p.justBefore != nil && ofWaiting.MatchString(p.justBefore.Description) {
		d.Previous = p.justBefore // it has timed out, and its objects were there all the same
	}
	if p.latest != nil {
		d.Revision = p.latest.Revision
	}
	d.Healthy = len(d.Causes) == 0
	if d.Healthy {
		d.Causes = append([]Cause{}, p.healed()...)
	}
	for i := range d.Causes {
		c := &d.Causes[i]
		c.Rescue = append([]Rescue{}, p.rescues(*c)...)
		c.Message = secret.HideQuoted(c.Message)
		c.Evidence = append([]string{}, c.Evidence...)
	}
	return d
}

// causes puts what is known before what is only seen, and the state of the operation where it belongs among them.
func (p *patient) causes() []Cause {
	var causes []Cause
	first, isRefusedAtOnce := p.refusedAtOnce()
	isOfStatus := p.latest != nil && p.latest.Status != snapshot.Deployed && p.latest.Status != snapshot.Failed
	p.isErrorExplained = isRefusedAtOnce || isOfStatus || p.isLockReported()
	if refusal, isRefused := p.refusal(); isRefused {
		causes = append(causes, refusal)
	}
	for _, symptom := range p.symptoms() {
		c := p.explain(symptom)
		isKnown := func(other Cause) bool { return other.Rule == c.Rule && other.Object == c.Object }
		if !slices.ContainsFunc(causes, isKnown) {
			causes = append(causes, c)
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return a.rank() - b.rank() })
	causes = p.withOperation(causes)
	if isRefusedAtOnce {
		return append([]Cause{first}, causes...)
	}
	return causes
}

// rank is low for a cause that others follow from. A pod that never starts can make its neighbours crash, and a crash
// can make their probes fail.
func (c Cause) rank() int {
	order := []finding.Rule{Crash, FailedJob, FailingProbe, Unknown}
	return slices.Index(order, c.Rule)
}

// longestQuote is how much of one piece of evidence is shown.
const longestQuote = 600

// quote words a piece of evidence.
func quote(source, text string) string {
	return source + ": " + plain.Cut(strings.Join(strings.Fields(text), " "), longestQuote)
}
