package record

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

// Limits on one container's log.
const (
	maxLogLines   = 10_000
	maxLineLength = 1 << 20
)

type pod struct {
	uid      types.UID
	name     string
	owner    string
	number   int
	followed map[string]bool // by container ID
	running  map[string]bool // likewise, as of the last version seen
}

func (p *pod) entry(t timeline.Type) timeline.Entry {
	return timeline.Entry{Type: t, Object: "Pod/" + p.name, Owner: p.owner, Pod: p.number}
}

// deploymentOf relies on a Deployment naming its ReplicaSets NAME-HASH.
func deploymentOf(replicaSet string) string {
	if i := strings.LastIndex(replicaSet, "-"); i > 0 {
		return "Deployment/" + replicaSet[:i]
	}
	return ""
}

// identify numbers a pod among its owner's, the first time that it is seen.
func (r *Recorder) identify(o *kube.Object) *pod {
	if p := r.pods[o.GetUID()]; p != nil {
		return p
	}
	p := &pod{uid: o.GetUID(), name: o.GetName(), followed: map[string]bool{}}
	if owner := metav1.GetControllerOf(o); owner != nil {
		p.owner = owner.Kind + "/" + owner.Name
		if owner.Kind == "ReplicaSet" && o.GetLabels()["pod-template-hash"] != "" {
			p.owner = deploymentOf(owner.Name)
		}
		r.podCount[p.owner]++
		p.number = r.podCount[p.owner]
	}
	r.pods[p.uid] = p
	return p
}

func (r *Recorder) podStates(o *kube.Object, state stateFunc, quiet bool) {
	typed, err := kube.As[corev1.Pod](o)
	if err != nil {
		r.Faultf("unreadable pod: %v", err)
		return
	}
	p := r.pods[typed.UID]
	for _, e := range r.early[p.uid] {
		e.Owner, e.Pod = p.owner, p.number
		r.Add(e)
	}
	delete(r.early, p.uid)

	if typed.Spec.NodeName != "" {
		state("scheduled", "Scheduled", "", false)
	}
	p.running = map[string]bool{}
	for _, c := range slices.Concat(typed.Status.InitContainerStatuses, typed.Status.ContainerStatuses) {
		p.running[c.ContainerID] = c.State.Running != nil
		switch s := c.State; {
		case s.Running != nil:
			state(c.Name, "Running", c.Name, false)
		case s.Terminated != nil:
			failed := s.Terminated.ExitCode != 0 && typed.DeletionTimestamp == nil
			state(c.Name, "Exited", fmt.Sprintf("%s with code %d", c.Name, s.Terminated.ExitCode), failed)
		case s.Waiting != nil && s.Waiting.Reason != "ContainerCreating" && s.Waiting.Reason != "PodInitializing":
			state(c.Name, s.Waiting.Reason, s.Waiting.Message, true)
		}
		if c.ContainerID != "" && !p.followed[c.ContainerID] {
			p.followed[c.ContainerID] = true
			if !quiet && typed.Namespace == r.namespace {
				r.opening++
				r.running.Go(func() { r.followLog(p, c.Name, c.ContainerID) })
			}
		}
	}
	for _, c := range typed.Status.Conditions {
		switch {
		case c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse:
			state("scheduled", c.Reason, c.Message, true)
		case c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue:
			state("ready", "Ready", "", false)
		case c.Type == corev1.PodReady && typed.Status.Phase == corev1.PodRunning:
			state("ready", "NotReady", "", false)
		}
	}
	if phase := typed.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		state("phase", string(phase), typed.Status.Message, phase == corev1.PodFailed && typed.DeletionTimestamp == nil)
	}
}

func (r *Recorder) followLog(p *pod, container, id string) {
	var stream io.ReadCloser
	err := kube.Until(r.ctx, 30*time.Second, func(context.Context) (err error) {
		stream, err = r.client.CoreV1().Pods(r.namespace).GetLogs(p.name, &corev1.PodLogOptions{Container: container, Follow: true}).Stream(r.ctx)
		if err != nil && !r.exists(p.uid) {
			stream, err = io.NopCloser(strings.NewReader("")), nil // the log went with its pod
		}
		return err
	})
	r.mu.Lock()
	r.opening--
	r.mu.Unlock()
	if err != nil {
		r.Faultf("cannot read the log of pod %s: %v", p.name, err)
		return
	}
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxLineLength)
	for n := 1; lines.Scan(); n++ {
		if n > maxLogLines {
			r.Faultf("pod %s logged more than the limit of %d lines, so the record has a gap", p.name, maxLogLines)
			return
		}
		e := p.entry(timeline.Log)
		e.Status, e.Text = container, lines.Text()
		r.Add(e)
	}
	// The API server ends a log in good order even when the kubelet has gone, so its container must be seen to end too.
	if err = lines.Err(); err == nil {
		err = r.await(r.ctx, "its container still runs", func() bool { return !p.running[id] || r.objects[p.uid] == nil })
	}
	if err != nil && r.exists(p.uid) {
		r.Faultf("the log of pod %s broke off, so the record has a gap: %v", p.name, err)
	}
}

// exists reports whether the object is there and not being deleted.
func (r *Recorder) exists(uid types.UID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.objects[uid]
	return known != nil && !strings.HasPrefix(known.reported["exists"], "Deleting")
}

// Pod returns the name of a workload's nth pod, or with 0 of its newest running one. It is "" if there is none.
func (r *Recorder) Pod(of string, number int) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var best *pod
	for uid, p := range r.pods {
		known := r.objects[uid]
		if known == nil || !timeline.Glob(of, p.owner) && !timeline.Glob(of, "Pod/"+p.name) {
			continue
		}
		running := len(p.followed) > 0 && known.reported["phase"] == "" && !strings.HasPrefix(known.reported["exists"], "Deleting")
		if number == p.number && number > 0 || number == 0 && running && (best == nil || p.number > best.number) {
			best = p
		}
	}
	if best == nil {
		return ""
	}
	return best.name
}
