package diagnose

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// rescues lists the ways out of a cause, the safest first. There may be none but to change the chart.
func (p *patient) rescues(c Cause) []Rescue {
	switch {
	case c.Healed || p.isRemote:
		return nil
	case c.isUnrecorded:
		return p.adopt(c.workload)
	case c.isDeleting:
		return p.finishDeletion(c.workload)
	case slices.Contains(p.leftHooks, c.workload):
		return p.abandonHook(c.workload)
	case p.isOnlyReported() && c.pod == nil && c.Rule != "leftover-hook":
		return nil
	}
	rescues := slices.DeleteFunc(p.waysOut(c), func(r Rescue) bool { return r.Command == "" })
	if doomed := p.doomedClaims(); len(doomed) > 0 {
		for i := range rescues {
			rescues[i].Cost += " If it stops a pod that uses " + plain.Series(doomed) + ", it DELETES that, with the data."
		}
	}
	return rescues
}

func (p *patient) waysOut(c Cause) []Rescue {
	switch c.Rule {
	case PendingRelease:
		return p.unlock(c)
	case StuckUninstall:
		return p.endUninstall()
	case NothingDeployed:
		return p.reinstate()
	case StuckPod:
		return p.replacePod(c.pod)
	case "rollout-cannot-surge", "blocked-rollout":
		if p.wasBrokenBefore() {
			return p.stopOldPods(c)
		}
		return slices.Concat(p.goBack(c), p.stopOldPods(c))
	case "immutable-field":
		return slices.Concat(p.goBack(c), p.recreate())
	case "leftover-hook":
		return p.deleteHook(c)
	case "hook-needs-resource", "wave-deadlock":
		return slices.Concat(p.goBack(c), p.sendFirst(c.lacks))
	case MissingObject, "moved-object":
		return slices.Concat(p.restore(c.lacks), p.goBack(c))
	case Unknown, "unordered-release":
		return p.acceptOrGoBack(c)
	}
	return p.goBack(c)
}

// wasBrokenBefore reports whether a pod of the earlier revision is not ready either, so that a rollback is no way out.
func (p *patient) wasBrokenBefore() bool {
	for _, o := range p.parts() {
		isBroken := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !snapshot.IsSound(pod) }
		if slices.ContainsFunc(p.supersededPods(o.ID), isBroken) {
			return true
		}
	}
	return false
}

// goBack offers the last revision that was deployed, if the latest may be to blame.
func (p *patient) goBack(c Cause) []Rescue {
	cannotPatch := strings.Contains(p.failure(), "failed to create patch") // a rollback would fail alike
	if !p.takesHelm() || p.previous == nil || cannotPatch || p.isOnlyReported() && c.Rule == "leftover-hook" {
		return nil
	}
	// Where an operation has not ended, only its own rescue may touch the history.
	if p.latest.Status != snapshot.Failed && (!p.hasSucceeded() || !p.mayComeOfLatest(c)) {
		return nil
	}
	if conflict := applyConflict.FindStringSubmatch(p.failure()); conflict != nil {
		return p.backOverConflict(c, conflict[1])
	}
	return []Rescue{p.backToPrevious()}
}

// applyConflict matches the refusal of a server-side apply, and has the first manager that is in its way.
var applyConflict = regexp.MustCompile(`Apply failed with \d+ conflicts?: conflicts? with "([^"]+)"`)

// backOverConflict forces a rollback, which would meet the same conflict as the upgrade has. It is not offered where
// that would empty a value which something has filled in, or delete the object.
func (p *patient) backOverConflict(c Cause, manager string) []Rescue {
	if c.Rule == "emptied-field" || p.previous.Find(c.workload) == nil {
		return nil
	}
	back := p.backToPrevious("--force-conflicts")
	back.Cost = fmt.Sprintf("It undoes what %s has set in %s, and takes Helm 4. To keep that, "+
		"follow the remedy instead, since a failed revision blocks no upgrade. %s", manager, c.Object, back.Cost)
	return []Rescue{back}
}

// mayComeOfLatest reports whether the revision has changed something, and the trouble is about as old as that.
func (p *patient) mayComeOfLatest(c Cause) bool {
	began := p.Time
	if c.pod != nil {
		began = c.pod.CreationTimestamp.Time
	}
	isSame := bytes.Equal(manifestsOf(p.previous).Manifests, manifestsOf(p.latest).Manifests)
	isDropped := p.previous.Find(c.lacks) != nil && p.latest.Find(c.lacks) == nil
	return isDropped || !isSame && began.Sub(p.latest.Started) < time.Hour
}

func (p *patient) backToPrevious(flags ...string) Rescue {
	command := p.rollback(p.previous, flags...)
	cost := fmt.Sprintf("The release goes back to revision %d. What revision %d has done to data, as by a migration, "+
		"stays.", p.previous.Revision, p.latest.Revision)
	if stuck := p.brokenPodsOfChangedSets(); len(stuck) > 0 {
		// A StatefulSet does not replace a pod that is not ready, so --wait would wait in vain.
		command = p.helm("rollback", append([]string{strconv.Itoa(p.previous.Revision)}, flags...)...)
		for _, pod := range stuck {
			command = inTurn(command, p.kubectl("delete", pod))
		}
		cost += " " + plain.Series(stuck) + " is made anew."
	}
	return Rescue{Command: command, Cost: cost + p.costOfRollback(p.previous)}
}

func (p *patient) brokenPodsOfChangedSets() []snapshot.ID {
	var broken []snapshot.ID
	for _, before := range p.previous.Ordinary {
		id := snapshot.IDOf(before)
		now := p.latest.Find(id)
		if id.Kind != "StatefulSet" || now == nil || reflect.DeepEqual(kube.PodTemplate(before), kube.PodTemplate(now)) {
			continue
		}
		for _, pod := range p.Pods(id) {
			if !snapshot.IsSound(pod) {
				broken = append(broken, snapshot.PodID(pod))
			}
		}
	}
	return broken
}

func (p *patient) uninstall(flags ...string) Rescue {
	return Rescue{
		Command: p.helm("uninstall", flags...),
		Cost:    "Everything stops, and you must install the release again." + p.lossOf(p.latest.Ordinary),
	}
}

// canCarryOn reports whether a rollback to the latest revision would leave the release whole. It runs none of the
// operation's hooks, deletes nothing that the revision drops, and under Helm 3 patches no custom resource.
func (p *patient) canCarryOn() bool {
	if slices.ContainsFunc(p.latest.Hooks, p.isStillToRun) {
		return false
	}
	if p.previous == nil {
		return true
	}
	return !slices.ContainsFunc(p.previous.Ordinary, func(before *kube.Object) bool {
		id := snapshot.IDOf(before)
		now := p.latest.Find(id)
		if now == nil {
			return !p.Lacks(id)
		}
		return !kube.BuiltInGroup(id.Group) && !reflect.DeepEqual(before.Object, now.Object)
	})
}

// isStillToRun reports whether a hook of the latest revision's own operation has not succeeded. Helm stores a success
// only with its next write, so the cluster is asked too.
func (p *patient) isStillToRun(hook snapshot.Hook) bool {
	operation := "upgrade"
	if p.justBefore == nil {
		operation = "install"
	}
	if hook.Succeeded || !sets.New(hook.Events...).HasAny("pre-"+operation, "post-"+operation) {
		return false
	}
	exists := func(o *kube.Object) bool { return p.Find(snapshot.IDOf(o)) != nil }
	isPast := operation == "install" && !slices.Contains(hook.Events, "post-install") &&
		slices.ContainsFunc(p.latest.Ordinary, exists)
	return !isPast
}

// carryOn applies the latest revision once more. A rollback to it does that with no chart at hand.
func (p *patient) carryOn() []Rescue {
	if !p.canCarryOn() {
		return nil
	}
	cost := fmt.Sprintf("It sends the manifests of revision %d again, and records them as deployed.", p.latest.Revision)
	if p.previous != nil && !p.hasSucceeded() {
		cost += " An object that the upgrade had not reached may keep a field that it was to lose."
	}
	return []Rescue{{Command: p.rollback(p.latest), Cost: cost + p.costOfRollback(p.latest)}}
}

func (p *patient) unlock(c Cause) []Rescue {
	if !p.takesHelm() {
		return nil
	}
	var forwards []Rescue
	if len(p.symptoms()) == 0 {
		forwards = p.carryOn()
	}
	var rescues []Rescue
	switch {
	case p.previous == nil:
		rescues = append(forwards, p.uninstall())
	case p.lossOf(p.droppedBy(p.previous)) != "":
		rescues = append(forwards, p.backToPrevious())
	default:
		rescues = append([]Rescue{p.backToPrevious()}, forwards...)
	}
	for i := range rescues {
		if !c.Certain {
			rescues[i].Cost = "First make sure that no Helm is at work on the release. " + rescues[i].Cost
		}
	}
	return rescues
}

func (p *patient) endUninstall() []Rescue {
	if !p.takesHelm() {
		return nil
	}
	finish := p.uninstall("--no-hooks")
	finish.Cost = "The hooks do not run, nor any backup or clean-up that they do. " + finish.Cost
	return append(p.reinstate(), finish)
}

func (p *patient) reinstate() []Rescue {
	if !p.takesHelm() {
		return nil
	}
	cost := fmt.Sprintf("The release is back as revision %d had it, and can be upgraded. No hook of an install runs.",
		p.latest.Revision)
	return []Rescue{{Command: p.rollback(p.latest), Cost: cost + p.costOfRollback(p.latest)}}
}

func (p *patient) acceptOrGoBack(c Cause) []Rescue {
	isOfRelease := c.workload.Name == ""
	switch {
	case !isOfRelease || p.failure() == "":
		return p.goBack(c)
	case p.via() == scenario.ViaFlux:
		return []Rescue{{Command: p.retry(), Cost: "Flux tries the same commit again."}}
	case p.takesHelm():
		return slices.Concat(p.carryOn(), p.goBack(c))
	}
	return nil
}

// restore makes an object again that the release has.
func (p *patient) restore(missing snapshot.ID) []Rescue {
	if !p.takesHelm() || !p.hasSucceeded() || p.latest.Find(missing) == nil || !p.Lacks(missing) {
		return nil
	}
	cost := fmt.Sprintf("It sends the manifests of revision %d again, which makes %s anew.", p.latest.Revision, missing)
	return []Rescue{{Command: p.rollback(p.latest), Cost: cost + p.costOfRollback(p.latest)}}
}
