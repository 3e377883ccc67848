//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/live/inspect"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/present/findings"
	"github.com/helm-shoal/shoal/harness/internal/static/diagnose"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

var (
	diagnosed = flag.String("shoal.diagnose", "", "diagnose and rescue the variants whose names match this expression")
	recording = flag.Bool("shoal.record", false, "keep their snapshots as the test data of static/diagnose")
)

const diagnoses = "../static/diagnose/testdata"

// expectation is what first-causes.yaml says of a variant. It is the zero value for one that must get no cause.
type expectation struct {
	Cause             string
	Only, AtSymptom   int
	ByName, WithError bool
}

type expectations map[string]expectation

func readExpectations(t *testing.T) expectations {
	g := NewWithT(t)
	text, err := os.ReadFile(diagnoses + "/first-causes.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var all expectations
	g.Expect(yaml.UnmarshalStrict(text, &all)).To(Succeed())
	return all
}

func (all expectations) of(c scenario.Case) expectation {
	e, stage := all[nameOf(c)], c.Stages[0]
	if !stage.MustFail || e.Only != 0 && e.Only != stage.Helm {
		return expectation{}
	}
	return e
}

// twoRescues are the variants that run twice, since their second rescue is of another kind than their first.
var twoRescues = sets.New("blocked-rollout/once-pod", "blocked-rollout/anti-affinity", "blocked-rollout/host-port",
	"blocked-rollout/quota", "immutable-field/naive", "pending-release/naive", "stuck-uninstall/failed-pre-delete")

// casesToDiagnose has the install of each fix, and each variant that fails up to its last symptom.
func casesToDiagnose(t *testing.T, expected expectations) []scenario.Case {
	selected, err := scenario.Select(append(scenario.BuiltInNames(), "testdata/everyday", "testdata/helm-deadlock"), nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var cases []scenario.Case
	const attempts = 2
	matrix := scenario.Matrix{Majors: []int{3, 4}, Stages: []scenario.StageName{scenario.Install}}
	for _, c := range scenario.Plan(selected, matrix, attempts) {
		name := nameOf(c)
		stage := &c.Stages[0]
		isStillWaiting := name == "wait-misleads/job-ttl-wait" && stage.Helm == 4
		// What needs no cause runs under one major, unless the list says that they differ.
		isRepeat := expected[name].Cause == "" && stage.Helm == 4 && c.Via == scenario.ViaHelm && c.Variant.Helm != 4
		isOfInterest := stage.MustFail || c.Variant.Role == scenario.Fix
		isWanted := regexp.MustCompile(*diagnosed).MatchString(name) && (c.Attempt == 1 || twoRescues.Has(name))
		if !isWanted || !isOfInterest || isStillWaiting || isRepeat || c.Via == scenario.ViaKubectl {
			continue
		}
		c.Stages = slices.Clone(c.Stages)
		if stage.MustFail {
			c.Stages[0].Steps = untilSymptom(stage.Steps, expected.of(c).AtSymptom)
		}
		if c.Scenario.Name == "job-ordering" && stage.Steps[0].Install != nil && stage.Steps[0].Install.Background {
			// Its Helm would be cut off.
			deployed := &scenario.Check{Pattern: timeline.Pattern{Release: "deployed"}, Since: "start"}
			c.Stages[0].Steps = append(slices.Clone(c.Stages[0].Steps), scenario.Step{Expect: deployed})
		}
		cases = append(cases, c)
	}
	return cases
}

// untilSymptom ends the steps with the nth symptom, or with 0 the last.
func untilSymptom(steps []scenario.Step, n int) []scenario.Step {
	var ends []int
	for i, step := range steps {
		if step.Symptom != nil {
			ends = append(ends, i+1)
		}
	}
	end := ends[cmp.Or(n, len(ends))-1]
	return slices.Concat(steps[:end], judgementOfHelm(steps, end))
}

// judgementOfHelm gives the step that expects the last operation to fail, if that stands after the end. The stage would
// be wrong without it.
func judgementOfHelm(steps []scenario.Step, end int) []scenario.Step {
	isAction := func(s scenario.Step) bool { return s.Check() == nil }
	last := end - 1
	for last > 0 && !isAction(steps[last]) {
		last--
	}
	if op := steps[last].Operation(); op == nil || op.Background {
		return nil
	}
	var judging []scenario.Step
	for i := last + 1; i < len(steps) && !isAction(steps[i]); i++ {
		if i >= end && steps[i].Check().Helm != "" {
			judging = append(judging, steps[i])
		}
	}
	return judging
}

func nameOf(c scenario.Case) string { return c.Scenario.Name + "/" + c.Variant.Name }

func TestBrokenReleasesAreDiagnosedAndRescued(t *testing.T) {
	if *diagnosed == "" {
		t.Skip("make e2e-diagnose runs it")
	}
	t.Setenv("SHOAL_CACHE", home)
	expected := readExpectations(t)
	saved := t.TempDir()
	images := visitEach(t, casesToDiagnose(t, expected), func(v visit) { v.examine(expected.of(v.Case), saved) })
	t.Run("the saved incidents reproduce on a new cluster", func(t *testing.T) { reproduceSaved(t, saved, images) })
}

// look diagnoses through a client that may only read.
func (v visit) look() (*snapshot.Snapshot, diagnose.Report) {
	config := rest.CopyConfig(v.lab.Client.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return onlyReads{next} })
	client, err := apiserver.New(config, 1)
	v.Expect(err).NotTo(HaveOccurred())
	seen, err := inspect.Take(v.t.Context(), client, v.scope)
	v.Expect(err).NotTo(HaveOccurred())
	diagnosis, err := diagnose.Of(v.t.Context(), seen, diagnose.Options{Kubeconfig: v.lab.Kubeconfig()})
	v.Expect(err).NotTo(HaveOccurred())
	return seen, diagnosis
}

type onlyReads struct{ next http.RoundTripper }

func (o onlyReads) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, fmt.Errorf("%s %s is no read", r.Method, r.URL.Path)
	}
	return o.next.RoundTrip(r)
}

// until looks again and again, and returns what it saw last.
func (v visit) until(limit time.Duration, isSo func(diagnose.Report) bool) (*snapshot.Snapshot, diagnose.Report) {
	var seen *snapshot.Snapshot
	var diagnosis diagnose.Report
	// The caller judges what was seen.
	_ = wait.PollUntilContextTimeout(v.t.Context(), 3*time.Second, limit, true, func(context.Context) (bool, error) {
		seen, diagnosis = v.look()
		return isSo(diagnosis), nil
	})
	return seen, diagnosis
}

// firstCause is that of the first release that has one, or the zero Cause.
func firstCause(r diagnose.Report) (release string, c diagnose.Cause) {
	for _, d := range r.Releases {
		if len(d.Causes) > 0 {
			return d.Name, d.Causes[0]
		}
	}
	return "", diagnose.Cause{}
}

var savedIncidents = sets.New("mount-race.naive.helm3", "job-ordering.naive.helm3", "cpu-deadlock.naive.flux4")

// expectHealthy takes no release at all for health only where one has been removed, or was never stored.
func (v visit) expectHealthy(mayBeGone bool) *snapshot.Snapshot {
	v.scope.Error = ""
	seen, diagnosis := v.until(90*time.Second, diagnose.Report.Healthy)
	v.Expect(diagnosis.Healthy()).To(BeTrue(), findings.Diagnosis(diagnosis, 120))
	v.Expect(len(diagnosis.Releases) > 0 || mayBeGone).To(BeTrue(), "no release was found")
	return seen
}

// removesRelease reports whether the last thing that the steps do to a release is to remove it.
func removesRelease(steps []scenario.Step) bool {
	for _, step := range slices.Backward(steps) {
		if _, deploys := step.Via(); deploys {
			return step.Uninstall != nil || step.Commit != nil && step.Commit.Remove
		}
	}
	return false
}

func (v visit) examine(want expectation, saved string) {
	const limit = 50 * time.Second
	c := v.Case
	if want.Cause == "" {
		v.expectHealthy(removesRelease(c.Stages[0].Steps))
		return
	}
	if want.ByName || want.WithError {
		v.scope.Release = v.failedStep().Operation().Release
	}
	if want.WithError {
		v.scope.Error = v.failure.Text
	}
	seen, diagnosis := v.until(limit, func(r diagnose.Report) bool {
		_, first := firstCause(r)
		isHealing := savedIncidents.Has(v.name) && c.Scenario.Name != "cpu-deadlock" && !first.Healed
		mayBeRunning := first.Rule == diagnose.PendingRelease && !first.Certain
		return string(first.Rule) == want.Cause && !isHealing && !mayBeRunning
	})
	v.t.Log("\n" + findings.Diagnosis(diagnosis, 160))
	if *recording && c.Attempt == 1 {
		v.record(seen)
	}
	release, first := firstCause(diagnosis)
	v.Expect(first.Rule).To(BeEquivalentTo(want.Cause))
	if savedIncidents.Has(v.name) {
		folder := filepath.Join(saved, c.Scenario.Name)
		start(v.t, "diagnose", release, "-n", v.namespace, "--kubeconfig", v.lab.Kubeconfig(), "--save", folder).wait()
		v.Expect(filepath.Join(folder, scenario.FileName)).To(BeARegularFile())
	}
	if twoRescues.Has(nameOf(c)) {
		v.Expect(len(first.Rescue)).To(BeNumerically(">=", 2))
	}
	if len(first.Rescue) >= c.Attempt {
		v.rescue(seen, first, first.Rescue[c.Attempt-1])
	}
}

func (v visit) record(seen *snapshot.Snapshot) {
	v.Expect(store.Write(filepath.Join(diagnoses, "snapshots", v.name+".json.gz"), func(w io.Writer) error {
		packer := gzip.NewWriter(w)
		return errors.Join(json.NewEncoder(packer).Encode(seen), packer.Close())
	})).To(Succeed())
}

// rescue runs the command as it stands. The release must then be healthy or gone, with every claim that the cost does
// not name.
func (v visit) rescue(before *snapshot.Snapshot, c diagnose.Cause, r diagnose.Rescue) {
	v.shell(r.Command)
	if strings.Contains(r.Command, `"Retain"`) {
		v.expectVolumeToOutliveItsClaim(before)
		return
	}
	if c.Rule == "ownership-conflict" { // the rescue says that the user's own command then goes through
		retry := v.failedStep().ForHelm(v.Stages[0].Helm)
		v.shell(v.Scenario.Command(scenario.Step{Install: plainly(retry.Install), Upgrade: plainly(retry.Upgrade)}))
	}
	after := v.expectHealthy(removesRelease(v.Stages[0].Steps) || strings.Contains(r.Command, "helm uninstall"))
	for _, claim := range before.Index().OfKind("PersistentVolumeClaim", v.namespace) {
		if !strings.Contains(r.Cost, "DELETES") || !strings.Contains(r.Cost, kube.Name(claim)) {
			v.Expect(after.Index().Find(snapshot.IDOf(claim))).To(HaveField("GetUID()", claim.GetUID()))
		}
	}
	v.t.Log("rescued")
}

// plainly leaves an operation's flags out. The operation may be nil.
func plainly(op *scenario.Operation) *scenario.Operation {
	if op == nil {
		return nil
	}
	return &scenario.Operation{Source: op.Source}
}

// expectVolumeToOutliveItsClaim stops the pods that hold a claim which is being deleted.
func (v visit) expectVolumeToOutliveItsClaim(before *snapshot.Snapshot) {
	claim := before.Index().OfKind("PersistentVolumeClaim", v.namespace)[0]
	volume := "pv/" + kube.Text(claim.Object, "spec", "volumeName")
	v.shell("kubectl delete pods --all && kubectl wait --for delete pvc/" + claim.GetName() +
		" && kubectl wait --for jsonpath={.status.phase}=Released " + volume)
	policy := v.shell("kubectl get --output jsonpath={.spec.persistentVolumeReclaimPolicy} " + volume)
	v.Expect(policy).To(Equal("Retain"))
	v.t.Log("rescued")
}

// reproduceSaved gives the images their published names again, by which a run knows to load them.
func reproduceSaved(t *testing.T, saved string, images image.Table) {
	g := NewWithT(t)
	manifests, err := filepath.Glob(saved + "/*/*/manifests/*")
	g.Expect(err).NotTo(HaveOccurred())
	if len(manifests) == 0 {
		t.Skip("no incident was selected")
	}
	for _, file := range manifests {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		for _, published := range image.Named(textOfIncidents(t)) {
			text = bytes.ReplaceAll(text, []byte(images.Reference(published)), []byte(published))
		}
		g.Expect(os.WriteFile(file, text, 0o600)).To(Succeed())
	}
	folders, err := filepath.Glob(saved + "/*")
	g.Expect(err).NotTo(HaveOccurred())
	p := start(t, append([]string{"run"}, folders...)...).exits(0)
	p.Expect(p.verdicts()).To(And(HaveLen(len(folders)), HaveEach("naive reproduced")))
}

func textOfIncidents(t *testing.T) (text []byte) {
	selected, err := scenario.Select([]string{"mount-race", "job-ordering", "cpu-deadlock"}, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, c := range scenario.Plan(selected, scenario.Matrix{Majors: []int{3}}, 1) {
		text = append(text, c.Demands.Text...)
	}
	return text
}
