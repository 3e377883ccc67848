package addon

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/kube"
)

// readyLimit leaves time to pull published images.
const readyLimit = 5 * time.Minute

//go:embed manifests
var manifests embed.FS

// manifest returns one of our own, with each ${name} replaced. The arguments are names and values in turn.
func manifest(file string, variables ...string) []byte {
	data, _ := manifests.ReadFile("manifests/" + file + ".yaml") // embedded, and named only by this package
	text := string(data)
	for i := 0; i < len(variables); i += 2 {
		text = strings.ReplaceAll(text, "${"+variables[i]+"}", variables[i+1])
	}
	return []byte(text)
}

// site is one add-on in one cluster.
type site struct {
	*Manager
	definition
}

// upstreamFiles reads the files that match in the add-on's nth upstream folder.
func (s *site) upstreamFiles(ctx context.Context, n int, pattern string) ([][]byte, error) {
	dir, err := image.Upstream(ctx, s.Log, s.upstream[n][0], s.upstream[n][1])
	if err != nil {
		return nil, err
	}
	names, err := filepath.Glob(filepath.Join(dir, pattern))
	files := make([][]byte, len(names))
	for i, name := range names {
		var readErr error
		files[i], readErr = os.ReadFile(name)
		err = errors.Join(err, readErr)
	}
	return files, err
}

func (s *site) create(ctx context.Context, streams ...[]byte) error {
	return s.createIn(ctx, s.namespace, streams...)
}

// createIn marks and creates the objects that do not exist yet.
func (s *site) createIn(ctx context.Context, namespace string, streams ...[]byte) error {
	for _, stream := range streams {
		objects, err := kube.Decode(s.Images.Rewrite(append([]byte("---\n"), stream...)))
		if err != nil {
			return err
		}
		for _, o := range objects {
			o.SetLabels(labels.Merge(o.GetLabels(), kube.Owned()))
			// A new CRD is not served at once, and a new namespace has no account at once.
			if err := kube.Until(ctx, time.Minute, func(ctx context.Context) error { return s.createOne(ctx, o, namespace) }); err != nil {
				return fmt.Errorf("create %s: %w", kube.Name(o), err)
			}
		}
	}
	return nil
}

func (s *site) createOne(ctx context.Context, o *kube.Object, namespace string) error {
	ref, err := s.Client.RefOf(o, namespace)
	if err != nil {
		return err
	}
	// An interruption must not fall between creating an object and noting it for Remove.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	if _, err = s.Client.Objects(ref.Type, ref.Namespace).Create(ctx, o, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
		return nil
	} else if err == nil && !ref.Namespaced {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.created = append(s.created, ref)
	}
	return err
}

func (s *site) awaitWorkloads(ctx context.Context) error {
	return s.awaitAll(ctx, s.namespace, "Deployment", "DaemonSet")
}

// awaitAll waits until every object of the kinds is ready. Its error adds the last warning event.
func (s *site) awaitAll(ctx context.Context, namespace string, kinds ...string) error {
	err := kube.Until(ctx, readyLimit, func(ctx context.Context) error {
		for _, kind := range kinds {
			t, err := s.Client.TypeNamed(kind)
			if err != nil {
				return err
			}
			list, err := s.Client.Objects(t, namespace).List(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			for i := range list.Items {
				if err := kube.Ready(&list.Items[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		limited, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		if events, listErr := s.Client.CoreV1().Events(namespace).List(limited, metav1.ListOptions{FieldSelector: "type=Warning"}); listErr == nil && len(events.Items) > 0 {
			return fmt.Errorf("%w; last warning: %s", err, events.Items[len(events.Items)-1].Message)
		}
	}
	return err
}

// canary shows that a pod can mount the volume, given as the fields of a pod's volume. more holds what it needs.
func (s *site) canary(ctx context.Context, volume string, more string) error {
	if err := s.create(ctx, []byte(more), manifest("canary", "volume", volume)); err != nil {
		return err
	}
	if err := s.awaitAll(ctx, s.namespace, "Pod"); err != nil {
		return err
	}
	return s.Client.CoreV1().Pods(s.namespace).Delete(ctx, "canary", metav1.DeleteOptions{})
}
