package diagnose

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// recorded reads a snapshot that `make e2e-diagnose ARGS=-shoal.record` has taken of a real cluster.
func recorded(t *testing.T, name string) *snapshot.Snapshot {
	g := NewWithT(t)
	packed, err := os.ReadFile("testdata/snapshots/" + name + ".json.gz")
	g.Expect(err).NotTo(HaveOccurred())
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	g.Expect(err).NotTo(HaveOccurred())
	var s snapshot.Snapshot
	g.Expect(json.NewDecoder(unpacker).Decode(&s)).To(Succeed())
	return &s
}

// diagnosisOf gives that of the first release which has a cause.
func diagnosisOf(t *testing.T, s *snapshot.Snapshot, o Options) Diagnosis {
	r, err := Of(t.Context(), s, o)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, d := range r.Releases {
		if len(d.Causes) > 0 {
			return d
		}
	}
	t.Fatalf("no release has a cause: %+v", r.Releases)
	return Diagnosis{}
}

func TestEachRecordedFailureIsGivenItsOwnCauseFirst(t *testing.T) {
	g := NewWithT(t)
	text, err := os.ReadFile("testdata/first-causes.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var causes map[string]struct{ Cause finding.Rule }
	g.Expect(yaml.Unmarshal(text, &causes)).To(Succeed())
	for variant, want := range causes {
		files, err := filepath.Glob("testdata/snapshots/" + strings.ReplaceAll(variant, "/", ".") + ".*")
		g.Expect(files, err).NotTo(BeEmpty(), variant)
		for _, file := range files {
			name := strings.TrimSuffix(filepath.Base(file), ".json.gz")
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				first := diagnosisOf(t, recorded(t, name), Options{}).Causes[0]
				NewWithT(t).Expect(first.Rule).To(Equal(want.Cause), "%s\n%s", first.Message, strings.Join(first.Evidence, "\n"))
			})
		}
	}
}

var update = flag.Bool("update", false, "write the lessons' diagnoses again")

// The lessons have the first rescue of each variant, which is one that `make e2e-diagnose` runs.
func TestTheLessonsDiagnosesAreCurrent(t *testing.T) {
	g := NewWithT(t)
	files, err := filepath.Glob("testdata/snapshots/*")
	g.Expect(files, err).NotTo(BeEmpty())
	all := map[string]lesson.Diagnosis{}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json.gz")
		parts := strings.Split(name, ".")
		variant := parts[0] + "/" + parts[1]
		if _, isKnown := all[variant]; isKnown || !slices.Contains(scenario.BuiltInNames(), parts[0]) {
			continue
		}
		d := diagnosisOf(t, recorded(t, name), Options{})
		inAnyNamespace := strings.NewReplacer(d.Namespace, "NAMESPACE").Replace
		first := d.Causes[0]
		taught := lesson.Diagnosis{Cause: inAnyNamespace(first.Message), Remedy: first.Remedy}
		if len(first.Rescue) > 0 {
			taught.Rescue = inAnyNamespace(first.Rescue[0].Command)
			taught.Cost = first.Rescue[0].Cost
		}
		all[variant] = taught
	}
	var text bytes.Buffer
	g.Expect(plain.WriteJSON(&text, all)).To(Succeed())
	const file = "../../../../" + lesson.DiagnosesFile
	if *update {
		g.Expect(os.WriteFile(file, text.Bytes(), 0o644)).To(Succeed())
	}
	g.Expect(os.ReadFile(file)).To(BeEquivalentTo(text.String()), "run make generate")
}

// commandsOf joins all the rescues of a diagnosis, with their costs.
func commandsOf(d Diagnosis) string {
	var text string
	for _, c := range d.Causes {
		for _, rescue := range c.Rescue {
			text += rescue.Command + "\n" + rescue.Cost + "\n"
		}
	}
	return text
}

// objectIn finds the first of a kind, so that a test can change it.
func objectIn(t *testing.T, s *snapshot.Snapshot, kind string) *kube.Object {
	i := slices.IndexFunc(s.Objects, func(o *kube.Object) bool { return o.GetKind() == kind })
	NewWithT(t).Expect(i).NotTo(Equal(-1), kind)
	return s.Objects[i]
}

func TestTheMountRaceIsSaidToHaveHealed(t *testing.T) {
	d := diagnosisOf(t, recorded(t, "mount-race.naive.helm3"), Options{})
	NewWithT(t).Expect(d).To(And(HaveField("Healthy", true), HaveField("Causes", ConsistOf(HaveField("Healed", true)))))
}

func TestARegressionTestStartsFromAnInstallThatHasTimedOut(t *testing.T) {
	d := diagnosisOf(t, recorded(t, "cpu-deadlock.naive.flux4"), Options{})
	NewWithT(t).Expect(d.Previous).To(HaveField("Revision", 1))
	NewWithT(t).Expect(d.Causes[0].FreeCPU).To(BeEquivalentTo(314))
}

func TestEveryCommandNamesItsCluster(t *testing.T) {
	s := recorded(t, "helm-deadlock.after-install.helm3")
	NewWithT(t).Expect(commandsOf(diagnosisOf(t, s, Options{Kubeconfig: "/a b:/c", Context: "live"}))).To(And(
		MatchRegexp(`KUBECONFIG='/a b:/c' kubectl scale .* --context live`),
		MatchRegexp(`KUBECONFIG='/a b:/c' helm rollback .* --kube-context live`),
	))
}

func TestOldPodsAreNotStoppedForNewOnesThatWouldNotFit(t *testing.T) {
	s := recorded(t, "helm-deadlock.after-install.helm3")
	kube.Map(objectIn(t, s, "Deployment").Object, "spec")["replicas"] = int64(5)

	d := diagnosisOf(t, s, Options{})

	NewWithT(t).Expect(d.Causes[0].Rule).To(BeEquivalentTo("insufficient-capacity"))
	NewWithT(t).Expect(commandsOf(d)).NotTo(ContainSubstring("kubectl scale"))
}

func TestARescueWarnsOfAClaimThatOnlyAPodStillHolds(t *testing.T) {
	s := recorded(t, "everyday.crash.helm3")
	claim := objectIn(t, s, "PersistentVolumeClaim")
	claim.SetDeletionTimestamp(&metav1.Time{Time: s.Time})

	d := diagnosisOf(t, s, Options{})

	NewWithT(t).Expect(d.Causes[0].Rescue).To(ConsistOf(HaveField("Command", ContainSubstring("Retain"))))
	NewWithT(t).Expect(commandsOf(d)).To(ContainSubstring("uses PersistentVolumeClaim/data, it DELETES that"))
}

func TestARevisionThatHasLongWorkedIsNotRolledBack(t *testing.T) {
	s := recorded(t, "everyday.crash.helm3")
	for i := range s.Records {
		s.Records[i].Started = s.Records[i].Started.AddDate(0, -1, 0)
	}
	NewWithT(t).Expect(commandsOf(diagnosisOf(t, s, Options{}))).To(BeEmpty())
}

func TestAnOperationThatMayStillRunIsNotCalledDead(t *testing.T) {
	s := recorded(t, "pending-release.naive.helm3")
	NewWithT(t).Expect(diagnosisOf(t, s, Options{}).Causes[0].Certain).To(BeTrue())

	s.Time = s.Time.Add(-reaction)
	first := diagnosisOf(t, s, Options{}).Causes[0]

	NewWithT(t).Expect(first.Certain).To(BeFalse())
	NewWithT(t).Expect(first.Rescue).To(HaveEach(HaveField("Cost", HavePrefix("First make sure"))))
}

func TestFluxsReleaseGetsNoHelmCommandEvenIfItsHelmReleaseIsNotSeen(t *testing.T) {
	s := recorded(t, "cpu-deadlock.naive.flux4")
	s.Objects = slices.DeleteFunc(s.Objects, func(o *kube.Object) bool { return o.GetKind() == "HelmRelease" })
	NewWithT(t).Expect(commandsOf(diagnosisOf(t, s, Options{}))).To(And(
		ContainSubstring("kubectl scale"), Not(ContainSubstring("helm ")),
	))
}

func TestAnApplicationOfAnotherClusterIsNotJudgedByTheObjectsOfThisOne(t *testing.T) {
	s := recorded(t, "argocd-waves.naive.argocd3")
	for _, o := range s.Objects {
		o.SetAnnotations(nil) // by which Argo CD tracks them
	}
	d := diagnosisOf(t, s, Options{})
	NewWithT(t).Expect(d.Causes).To(ConsistOf(HaveField("Object", "Application/demo")))
	NewWithT(t).Expect(commandsOf(d)).To(BeEmpty())
}

func TestAContainerThatHasOnlyJustStartedAgainIsNotCalledHealthy(t *testing.T) {
	s := recorded(t, "job-ordering.naive.helm3")
	s.Time = s.Records[0].Started.Add(shortestProbation)
	NewWithT(t).Expect(diagnosisOf(t, s, Options{}).Healthy).To(BeFalse())
	s.Time = s.Time.Add(2 * longestProbation)
	NewWithT(t).Expect(diagnosisOf(t, s, Options{}).Causes).To(ConsistOf(HaveField("Healed", true)))
}

// The snapshot's ConfigMap is made one that was there before the failed revision, and is new to the release in that.
func TestNoRollbackDeletesAnAdoptedObjectInSilence(t *testing.T) {
	g := NewWithT(t)
	adopting := func(failure string) Cause {
		s := recorded(t, "field-conflict.kubectl-patch.helm4")
		for i := range s.Records {
			if r := &s.Records[i]; r.Revision == 1 {
				r.Ordinary = slices.DeleteFunc(r.Ordinary, func(o *kube.Object) bool { return o.GetKind() == "ConfigMap" })
			} else {
				r.Started = r.Started.Add(time.Minute)
				r.Description = cmp.Or(failure, r.Description)
			}
		}
		return diagnosisOf(t, s, Options{}).Causes[0]
	}

	atTheObject := adopting("")
	g.Expect(atTheObject.Rescue).To(BeEmpty())
	g.Expect(atTheObject.Remedy).To(ContainSubstring("--force-conflicts"))
	g.Expect(adopting("the API server is forbidden").Rescue).To(ConsistOf(
		HaveField("Cost", ContainSubstring("DELETES ConfigMap/settings"))))
}
