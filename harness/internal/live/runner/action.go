package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helm-shoal/shoal/harness/internal/live/deployer"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

const (
	deleteLimit  = 3 * time.Minute
	reactionTime = 1500 * time.Millisecond
)

// action does the step with that index. A release that fails is a fact for the timeline; an error means that Shoal
// could not do its part.
type action func(s *liveStage, ctx context.Context, i int) error

// actions has one for each of scenario.Actions.
var actions = map[string]action{
	"install":   (*liveStage).deploy,
	"upgrade":   (*liveStage).deploy,
	"rollback":  (*liveStage).deploy,
	"uninstall": (*liveStage).deploy,
	"test":      (*liveStage).deploy,
	"commit":    (*liveStage).deploy,
	"apply":     (*liveStage).deploy,
	"delete":    (*liveStage).delete,
	"scale":     (*liveStage).edit,
	"patch":     (*liveStage).edit,
	"kill":      (*liveStage).kill,
	"vault":     (*liveStage).storeInVault,
	"disturb":   (*liveStage).disturb,
	"recover":   (*liveStage).recover,
	"settle":    (*liveStage).settle,
	"run":       (*liveStage).runCommand,
	"mark":      (*liveStage).mark,
}

func (s *liveStage) act(ctx context.Context, i int) error {
	return actions[s.Steps[i].Verb()](s, ctx, i)
}

func (s *liveStage) kill(_ context.Context, i int) error {
	kill := s.killers[s.Steps[i].Kill.Release]
	if kill == nil {
		return errors.New("no killable client is running")
	}
	kill()
	return nil
}

func (s *liveStage) storeInVault(ctx context.Context, i int) error {
	secret := s.Steps[i].Vault
	s.rig.Secrets.Learn(secret.Value)
	return s.runner.Lab.Addons.StoreInVault(ctx, secret.Name, secret.Value)
}

func (s *liveStage) disturb(_ context.Context, i int) error {
	s.rig.Disturb(*s.Steps[i].Disturb, s.killForeground)
	return nil
}

// order opens the files that a step names. They get this run's images, and all but the chart get the case's variables.
func (s *liveStage) order(i int) deployer.Order {
	images := s.runner.Lab.Images
	localise := func(file []byte) []byte { return images.Rewrite([]byte(s.variables.Replace(string(file)))) }
	order := deployer.Order{Step: s.Steps[i], Number: i + 1, Major: s.Helm}
	if source := order.Source(); source != nil {
		chart, values := s.Scenario.Open(*source)
		order.Chart, order.Values = chart.Map(images.Rewrite), values.Map(localise)
	} else if order.Apply != nil {
		order.Manifests = localise(s.Scenario.Files[order.Apply.File])
	}
	return order
}

// deploy returns at once if the order is for the background. The end of the stage then cuts it off.
func (s *liveStage) deploy(ctx context.Context, i int) error {
	via, _ := s.Steps[i].Via()
	d := s.deployers[via]
	order := s.order(i)
	op := order.Operation()
	if order.Uninstall != nil {
		s.marks = nil
	}
	client, kill := context.WithCancelCause(ctx)
	if op == nil || !op.Background {
		defer kill(nil)
		s.foreground.Store(&kill)
		if op != nil && op.GiveUp {
			return s.deployUnlessStuck(client, d, order)
		}
		return d.Deploy(client, order)
	}
	done := make(chan struct{})
	s.background.Go(func() {
		defer close(done)
		defer kill(nil)
		s.succeeded(client, order.Step, d.Deploy(client, order))
	})
	if op.Killable {
		s.killers[op.Release] = func() {
			kill(deployer.ErrKilled)
			<-done
		}
	}
	return nil
}

// runCommand records what came of the command, which the judge then holds against the stage.
func (s *liveStage) runCommand(ctx context.Context, i int) error {
	run := s.Steps[i].Run
	e := timeline.Entry{Type: timeline.Exec, Object: run.Of, Step: i + 1}
	var err error
	e.Status, e.Text, err = s.exec(ctx, &scenario.Check{Pattern: timeline.Pattern{Of: run.Of}, Command: run.Command})
	if err != nil {
		e.Status, e.Text = "did not run", err.Error()
	}
	e.Warning = e.Status != timeline.Succeeded
	s.timeline.Add(e)
	return nil
}

// killForeground ends the step that is deploying, whose client has been cut off.
func (s *liveStage) killForeground() {
	if kill := s.foreground.Load(); kill != nil {
		(*kill)(deployer.ErrKilled)
	}
}

// recover first lets the pods start that the failed step has sent, since nobody reacts sooner than that.
func (s *liveStage) recover(ctx context.Context, i int) error {
	s.rig.AwaitLull(ctx, reactionTime)
	s.rig.Reconnect()
	return s.deployers[s.Via].Recover(ctx, s.Steps[i].Recover.Release)
}

// edit changes an object as a person would, past the proxy and its hold.
func (s *liveStage) edit(ctx context.Context, i int) error {
	e := s.Steps[i].Edit()
	ref, err := s.rig.Locate(e.Of)
	if err == nil {
		err = s.rig.Watch(ref)
	}
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: e.Manager}
	_, err = s.rig.Client.Objects(ref.Type, ref.Namespace).
		Patch(ctx, ref.Name, e.Type, e.Patch, options, strings.Fields(e.Subresource)...)
	return err
}

// delete returns when the object is gone, unless the step is for the background.
func (s *liveStage) delete(ctx context.Context, i int) error {
	step := s.Steps[i]
	target := step.Delete
	client := s.rig.Client
	object := target.Of
	if target.Pod > 0 {
		pod := s.rig.Pod(target.Of, target.Pod)
		if pod == "" {
			return errors.New("there is no such pod")
		}
		object = "Pod/" + pod
	}
	ref, err := s.rig.Locate(object)
	if err != nil {
		return err
	}
	before, err := client.Get(ctx, ref)
	if before == nil {
		return cmp.Or(err, errors.New("it was not found"))
	}
	remove := client.Delete
	if target.Orphan {
		remove = client.Orphan
	}
	if err := errors.Join(s.rig.Watch(ref), remove(ctx, ref)); err != nil {
		return err
	}
	if !target.Background {
		return s.awaitDeletion(ctx, ref, before.GetUID())
	}
	s.background.Go(func() { s.succeeded(ctx, step, s.awaitDeletion(ctx, ref, before.GetUID())) })
	return nil
}

// awaitDeletion waits until the object is gone, or another has taken its name, and then tells the deployer.
func (s *liveStage) awaitDeletion(ctx context.Context, ref kube.Ref, uid types.UID) error {
	err := s.rig.Client.Patience.Until(ctx, deleteLimit, func(ctx context.Context) error {
		now, err := s.rig.Client.Get(ctx, ref)
		if now != nil && now.GetUID() == uid {
			return fmt.Errorf("%s is still there", ref)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.deployers[s.Via].Reconcile(ctx)
}
