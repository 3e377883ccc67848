package scenario

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Command gives what a person would type for the step, in the folder that `shoal export` fills. What is done in Git or
// in a vault is a comment. It is "" for a step that is nothing to type.
func (s *Scenario) Command(step Step) string {
	if via, deploys := step.Via(); deploys && via.Controller() != "" {
		return "# " + s.inGit(step, via)
	}
	switch {
	case step.Operation() != nil:
		return plain.Shell(s.helmCommand(step)...)
	case step.Apply != nil && step.Apply.File != "":
		return plain.Shell("kubectl", "apply", "--server-side", "-f", s.pathOf(step.Apply.File))
	case step.Delete != nil && step.Delete.Pod == 0:
		words := []string{"kubectl", "delete", step.Delete.Of}
		if step.Delete.Orphan {
			words = append(words, "--cascade=orphan")
		}
		return plain.Shell(words...)
	case step.Patch != nil:
		patchType := cmp.Or(step.Patch.Type, "strategic")
		return plain.Shell("kubectl", "patch", step.Patch.Of, "--type", patchType, "--patch", string(step.Edit().Patch))
	case step.Scale != nil, step.Run != nil:
		return step.String()
	case step.Require != nil && step.Require.Read == timeline.Ready && step.Require.Kind() == "Deployment":
		return plain.Shell("kubectl", "rollout", "status", step.Require.Of)
	case step.Check() != nil:
		return ""
	}
	return "# " + step.String()
}

// pathOf takes a name that is relative to the scenario.
func (s *Scenario) pathOf(name string) string {
	if !s.BuiltIn {
		return name
	}
	return path.Join("scenarios", s.Name, name)
}

func (s *Scenario) chartPath(source *Source) string {
	return s.pathOf(path.Join(s.Charts, source.ChartName()))
}

func (s *Scenario) helmCommand(step Step) []string {
	op := *step.Operation()
	words := []string{"helm", step.Verb(), op.Release}
	if source := step.Source(); source != nil {
		words = append(words, s.chartPath(source))
	}
	op.Values = slices.Clone(op.Values)
	for i, file := range op.Values {
		op.Values[i] = s.pathOf(file)
	}
	return append(words, op.flags()...)
}

func (s *Scenario) inGit(step Step, via Via) string {
	commit := step.AsCommit()
	if commit.Remove {
		return "Take " + commit.Release + " out of Git."
	}
	if step.Rollback != nil {
		return "Revert the last commit of " + commit.Release + "."
	}
	text := fmt.Sprintf("Commit the chart %s as the release %s", s.chartPath(&commit.Source), commit.Release)
	if len(commit.Set) > 0 {
		text += ", with " + plain.SeriesOf(commit.Set.Assignments())
	}
	if len(commit.DependsOn) > 0 {
		text += ", with " + plain.SeriesOf(commit.DependsOn) + " in its dependsOn"
	}
	if via == ViaArgoCD {
		return text + ". End any sync that is still running, and sync again."
	}
	return text + "."
}
