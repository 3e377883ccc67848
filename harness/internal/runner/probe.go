package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/exec"
	"k8s.io/client-go/util/jsonpath"

	"github.com/helm-shoal/shoal/harness/internal/helm"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

var errNoPod = errors.New("no pod runs it")

// probe looks once at something that no watch reports.
func (s *stage) probe(ctx context.Context, check *scenario.Check) (timeline.Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, 90*time.Second)
	defer cancel()
	e := timeline.Entry{Type: check.Fact().Type, Object: check.Of}
	var err error
	switch e.Type {
	case timeline.Read:
		if e.Status, e.Text, err = s.read(ctx, check); e.Status == check.Read {
			e.Field = check.Field
		}
	case timeline.Exec:
		e.Status, e.Text, err = s.exec(ctx, check)
		if e.Pod = check.Pod; e.Pod > 0 {
			e.Owner = check.Of
		}
	case timeline.Search:
		e.Status, e.Text, err = s.search(ctx, check)
	case timeline.Leftovers:
		e.Status, e.Text, err = s.leftovers(ctx)
	default:
		return s.readCPU(ctx)
	}
	return e, err
}

func (s *stage) read(ctx context.Context, check *scenario.Check) (status, text string, err error) {
	ref, err := s.locate(check.Of)
	if errors.Is(err, kube.ErrUnknownType) {
		return "absent", "", nil
	} else if err != nil {
		return "", "", err
	}
	o, err := s.rig.Client.Get(ctx, ref)
	if o == nil {
		return "absent", "", err
	}
	if ref.Kind == "Secret" {
		s.rig.Learn(o)
	}
	status = "present"
	if check.Read == "ready" {
		if status = "ready"; kube.Ready(o) != nil {
			return "present", kube.Ready(o).Error(), nil
		}
	}
	if check.Field == "" {
		return status, "", nil
	}
	var value strings.Builder
	path := jsonpath.New("field").AllowMissingKeys(true)
	if err = path.Parse("{" + check.Field + "}"); err == nil {
		err = path.Execute(&value, o.Object)
	}
	return status, value.String(), err
}

func (s *stage) exec(ctx context.Context, check *scenario.Check) (status, text string, err error) {
	name := s.rig.Pod(check.Of, check.Pod)
	if name == "" {
		return "", "", errNoPod
	}
	pod, err := s.rig.Client.CoreV1().Pods(s.rig.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		text, err = s.rig.Client.Exec(ctx, pod, nil, check.Command...)
	}
	if exit := (exec.CodeExitError{}); errors.As(err, &exit) {
		return timeline.Failed, strings.TrimSpace(text), nil
	} else if err != nil {
		return "", "", fmt.Errorf("%w: %w", errNoPod, err) // the pod may be on its way in or out
	}
	return timeline.Succeeded, strings.TrimSpace(text), nil
}

// search fails if there is nothing to look in, since "absent" would then be empty praise.
func (s *stage) search(ctx context.Context, check *scenario.Check) (status, text string, err error) {
	var haystack string
	if release, ok := strings.CutPrefix(check.Of, "Release/"); ok {
		haystack, err = s.releaseRecords(ctx, release)
	} else {
		haystack, err = s.git.History(ctx)
	}
	if err != nil {
		return "", "", err
	}
	var wanted timeline.Redactor
	wanted.Learn(check.Value)
	if strings.Contains(haystack, check.Value) || wanted.Text(haystack) != haystack {
		return "found", check.Value, nil
	}
	return "absent", check.Value, nil
}

func (s *stage) releaseRecords(ctx context.Context, release string) (string, error) {
	secrets, err := s.rig.Client.CoreV1().Secrets(s.rig.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + release})
	if err != nil {
		return "", err
	}
	if len(secrets.Items) == 0 {
		return "", fmt.Errorf("release %s has no record", release)
	}
	var all strings.Builder
	for i := range secrets.Items {
		record, err := helm.Record(&secrets.Items[i])
		if err != nil {
			return "", err
		}
		all.Write(record)
	}
	return all.String(), nil
}

// leftovers asks the server about each object, as the watches may be behind.
func (s *stage) leftovers(ctx context.Context) (status, text string, err error) {
	var names []string
	for _, ref := range s.rig.Existing(true) {
		if o, err := s.rig.Client.Get(ctx, ref); err != nil {
			return "", "", err
		} else if o != nil {
			names = append(names, ref.String())
		}
	}
	if len(names) == 0 {
		return "none", "", nil
	}
	return "some", strings.Join(names, ", "), nil
}
