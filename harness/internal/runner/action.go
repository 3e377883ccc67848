package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/child"
	"github.com/helm-shoal/shoal/harness/internal/gitops"
	"github.com/helm-shoal/shoal/harness/internal/helm"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

const (
	deleteLimit = 3 * time.Minute
	// overtime is how far Helm may pass its timeout, which it applies to each hook and wait and not to the whole.
	overtime = 10 * time.Minute
)

// act does an action. Helm failing is a fact for the timeline; an error means that the harness could not do it.
func (s *stage) act(ctx context.Context, i int) error {
	switch step := s.Steps[i]; {
	case step.Commit != nil:
		return s.commit(ctx, step.Commit)
	case step.Apply != nil:
		return s.apply(ctx, step.Apply)
	case step.Delete != nil:
		return s.delete(ctx, step.Delete)
	case step.Vault != nil:
		s.rig.Secrets.Learn(step.Vault.Value)
		return s.runner.Lab.Addons.StoreInVault(ctx, step.Vault.Name, step.Vault.Value)
	case step.Kill != nil:
		kill := s.killers[step.Kill.Release]
		if kill == nil {
			return errors.New("no killable client is running")
		}
		kill()
		return nil
	default:
		return s.helm(ctx, i)
	}
}

// localise fills in the case's variables and points a file at this run's images.
func (s *stage) localise(file []byte) []byte {
	return s.runner.Lab.Images.Rewrite([]byte(s.variables.Replace(string(file))))
}

func (s *stage) source(source scenario.Source) (chartfile.Chart, helm.Values) {
	var values helm.Values
	for _, name := range source.Values {
		values.Files = append(values.Files, s.localise(s.Scenario.Files[name]))
	}
	for _, assignment := range source.Set.Assignments() {
		values.Set = append(values.Set, string(s.localise([]byte(assignment))))
	}
	return s.Scenario.ChartFiles[source.Chart].Map(s.runner.Lab.Images.Rewrite), values
}

var errKilled = errors.New("SIGKILL")

func (s *stage) helm(ctx context.Context, i int) error {
	op := s.Steps[i].Operation()
	request := helm.Request{
		Verb: helm.Verb(s.Steps[i].Verb()), Major: s.Helm, Server: s.rig.Endpoint(), Namespace: s.rig.Namespace, Release: op.Release,
		Wait: op.Wait, WaitForJobs: op.WaitForJobs, TakeOwnership: op.TakeOwnership, ForceConflicts: op.ForceConflicts,
		Timeout: op.Timeout.Or(helm.DefaultTimeout), Revision: op.Revision, Inspect: s.rig.Inspect,
	}
	request.Chart, request.Values = s.source(op.Source)
	if op.StubImages {
		request.StubImage = s.runner.Lab.Images.Reference(image.Busybox)
	}
	tell := func(status, detail string) {
		s.timeline.Add(timeline.Entry{
			Type: timeline.Helm, Object: "Release/" + op.Release, Status: status, Step: i + 1,
			Text: strings.TrimSuffix(string(request.Verb)+": "+detail, ": "), Warning: status != timeline.Succeeded,
		})
	}
	if op.Preflight {
		if refusal, err := s.preflight(ctx, request); err != nil {
			return err
		} else if refusal != "" {
			tell("refused", refusal)
			return nil
		}
	}

	client, kill := context.WithCancelCause(ctx)
	done := make(chan struct{})
	s.background.Go(func() {
		defer close(done)
		defer kill(nil)
		limited, cancel := context.WithTimeout(client, request.Timeout+overtime)
		defer cancel()
		run := helm.Run
		if op.Killable {
			run = helm.RunKillable
		}
		switch err := run(limited, request); {
		case ctx.Err() != nil:
		case errors.Is(err, errKilled):
			tell("killed", err.Error())
		case limited.Err() != nil:
			s.rig.Faultf("Helm did not return within %s of its timeout", overtime)
		case errors.As(err, new(*child.Crash)):
			s.rig.Faultf("the Helm client could not run: %v", err)
		case err != nil:
			tell(timeline.Failed, err.Error())
		default:
			tell(timeline.Succeeded, "")
		}
	})
	if op.Killable {
		s.killers[op.Release] = func() { kill(errKilled); <-done }
	}
	if !op.Background {
		<-done
	}
	return nil
}

var kindLine = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)

func (s *stage) commit(ctx context.Context, commit *scenario.Commit) (err error) {
	release := gitops.Release{Name: commit.Release, Timeout: commit.Timeout.Or(helm.DefaultTimeout)}
	release.UpgradeTimeout = time.Duration(commit.UpgradeTimeout)
	message, built := "remove "+commit.Release, ""
	if !commit.Remove {
		var values helm.Values
		release.Chart, values = s.source(commit.Source)
		if release.Values, err = values.Merge(); err != nil {
			return err
		}
		message, built = commit.Chart, commit.Release
		// Flux does not pass the proxy, which would start these watches.
		for _, f := range release.Chart {
			for _, match := range kindLine.FindAllSubmatch(f.Data, -1) {
				if err := s.watchKind(string(match[1])); err != nil {
					return err
				}
			}
		}
	}
	// A new timeout and a new chart reach helm-controller by different ways, and it would act on whichever came first.
	if s.git.Retimes(release) {
		if err := s.git.Suspend(ctx, release.Name, true); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.git.Suspend(ctx, release.Name, false)) }()
	}
	name, err := s.git.Push(ctx, message, release)
	if err != nil {
		return err
	}
	e := timeline.Entry{Type: timeline.Commit, Object: "Git", Status: "pushed", Text: fmt.Sprintf("%.7s %s", name, message)}
	s.timeline.Add(e)
	if err := s.git.Sync(ctx, name, built); err != nil {
		return err
	}
	e.Status = "arrived"
	s.timeline.Add(e)
	return nil
}

// apply sends objects one by one through the proxy, so that they are recorded and face the hold.
func (s *stage) apply(ctx context.Context, apply *scenario.Apply) (err error) {
	manifests := s.localise(s.Scenario.Files[apply.File])
	if apply.File == "" {
		chart, values := s.source(apply.Source)
		if manifests, err = helm.Template(ctx, chart, apply.Release, s.rig.Namespace, values); err != nil {
			return err
		}
	}
	objects, err := kube.Decode(manifests)
	if err != nil {
		return err
	}
	rank := func(o *kube.Object) int {
		return slices.Index(append(slices.Clone(apply.First), o.GetKind()), o.GetKind())
	}
	slices.SortStableFunc(objects, func(a, b *kube.Object) int { return rank(a) - rank(b) })
	config, err := s.rig.Endpoint().Config()
	if err != nil {
		return err
	}
	client, err := kube.New(config)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if apply.File != "" {
			s.rig.MarkFixture(kube.Name(o))
		}
		// A kind whose CRD was applied just now is served a moment later.
		if err := kube.Until(ctx, 10*time.Second, func(context.Context) error {
			_, err := client.RefOf(o, s.rig.Namespace)
			return err
		}); err != nil {
			return err
		}
		if err := client.Apply(ctx, o, s.rig.Namespace); err != nil {
			return err
		}
	}
	return nil
}

// locate finds Kind/name in the case's namespace.
func (s *stage) locate(object string) (kube.Ref, error) {
	kind, name, _ := strings.Cut(object, "/")
	t, err := s.rig.TypeNamed(kind)
	ref := kube.Ref{Type: t, Name: name}
	if t.Namespaced {
		ref.Namespace = s.rig.Namespace
	}
	return ref, err
}

func (s *stage) delete(ctx context.Context, target *scenario.Target) error {
	object := target.Of
	if target.Pod > 0 {
		if object = "Pod/" + s.rig.Pod(target.Of, target.Pod); object == "Pod/" {
			return errors.New("there is no such pod")
		}
	}
	ref, err := s.locate(object)
	if err != nil {
		return err
	}
	before, err := s.rig.Client.Get(ctx, ref)
	if err != nil || before == nil {
		return errors.Join(errors.New("it was not found"), err)
	}
	if err := errors.Join(s.rig.Watch(ref), s.rig.Client.Delete(ctx, ref)); err != nil {
		return err
	}
	err = kube.Until(ctx, deleteLimit, func(ctx context.Context) error {
		now, err := s.rig.Client.Get(ctx, ref)
		if now != nil && now.GetUID() == before.GetUID() {
			return fmt.Errorf("%s is still there", ref)
		}
		return err
	})
	if err == nil && s.Via == scenario.ViaFlux {
		err = s.git.Reconcile(ctx)
	}
	return err
}
