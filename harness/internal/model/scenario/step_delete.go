package scenario

import (
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/glob"
)

// Target is an object, or one pod of a workload.
type Target struct {
	// Kind/name.
	Of string `yaml:"of"`
	// The workload's nth pod, in place of the workload.
	Pod int `yaml:"pod,omitempty" jsonschema:"minimum=1"`
	// Leaves what the object owns, such as its pods, as kubectl delete --cascade=orphan does.
	Orphan bool `yaml:"orphan,omitempty"`
	// Goes on to the next step while the object is being deleted.
	Background bool `yaml:"background,omitempty"`
}

func (t *Target) describe(verb string) []string {
	words := []string{verb, timeline.Entry{Object: t.Of, Owner: t.Of, Pod: t.Pod}.Subject()}
	if t.Orphan {
		words = append(words, "and leave its pods")
	}
	return words
}

func (t *Target) validate(_ *validator, step placedStep) {
	checkObject(step.at.Key("of"), t.Of)
	if t.Pod < 0 {
		step.at.Key("pod").Problemf("%v", errPodNumber)
	} else if t.Pod == 0 && !glob.IsLiteral(t.Of) {
		// Only a warning, since files of format version 1 have always opened with it.
		step.at.Key("of").Warnf("this step will find nothing to delete; name one object, with no *")
	}
}
