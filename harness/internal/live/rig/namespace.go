package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

const (
	cleanUpLimit = 2 * time.Minute
	caseLabel    = "shoal.local/case"
	// outsideAnnotation lists what the case created outside its namespace, for a later run to clear.
	outsideAnnotation = "shoal.local/outside"
)

// Create makes a namespace of its own for a case, with the annotations, and opens a rig on it. After an error nothing
// is left.
func Create(
	ctx context.Context, client *apiserver.Client, identity *proxy.Identity, name string, annotations map[string]string,
) (*Rig, error) {
	// Short, because charts put the namespace into names that have limits of their own.
	name = "shoal-" + strings.TrimRight(name[:min(len(name), 20)], "-") + "-" + rand.String(5)
	err := createNamespace(ctx, client, name, annotations)
	if apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) {
		return nil, err
	}
	var r *Rig
	if err == nil {
		r, err = Open(ctx, client, identity, name)
	}
	if err != nil { // even a request that got no answer may have created the namespace
		return nil, errors.Join(err, destroy(context.WithoutCancel(ctx), client, name, nil, nil))
	}
	r.owned = true
	return r, nil
}

func createNamespace(ctx context.Context, client *apiserver.Client, name string, annotations map[string]string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: labels.Merge(kube.Owned(), labels.Set{caseLabel: "true"}), Annotations: annotations,
	}}
	// An interruption must not overtake the request, or the clean-up would come first.
	steady, cancel := client.Patience.Limit(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	if _, err := client.CoreV1().Namespaces().Create(steady, namespace, metav1.CreateOptions{}); err != nil {
		return err
	}
	// A pod made before these two exist would be refused, or show a FailedMount of its own.
	return client.Patience.Until(ctx, 2*time.Minute, func(ctx context.Context) error {
		_, accountErr := client.CoreV1().ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
		_, authorityErr := client.CoreV1().ConfigMaps(name).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return errors.Join(accountErr, authorityErr)
	})
}

// noteIfOutside notes an object that the case is about to create outside its namespace, so that it goes with the case.
func (r *Rig) noteIfOutside(ctx context.Context, ref kube.Ref) {
	if !r.owned || ref.Namespace == r.Namespace {
		return
	}
	ctx, cancel := r.Client.Patience.Limit(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	existing, err := r.Client.Get(ctx, ref)
	if err == nil && existing == nil {
		err = r.noteOutside(ctx, ref)
	}
	if err != nil {
		r.Faultf("cannot note that the case creates %s: %v", ref, err)
	}
}

func (r *Rig) noteOutside(ctx context.Context, ref kube.Ref) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.created, ref) {
		return nil
	}
	r.created = append(r.created, ref)
	list, _ := json.Marshal(r.created) // plain strings always encode
	namespace, err := r.Client.RefTo("Namespace", "", r.Namespace)
	if err != nil {
		return err
	}
	return r.Client.Annotate(ctx, namespace, outsideAnnotation, string(list))
}

// Destroy deletes, after Close, the namespace and everything that the case created outside it. When it
// returns, the case holds no CPU and no cluster-wide name. The namespace itself may take a few seconds more.
func (r *Rig) Destroy(ctx context.Context) error {
	r.mu.Lock()
	outside := slices.Clone(r.created)
	r.mu.Unlock()
	custom := slices.DeleteFunc(r.Existing(), func(ref kube.Ref) bool {
		return ref.BuiltIn() || ref.Namespace != r.Namespace && !slices.Contains(outside, ref)
	})
	return destroy(ctx, r.Client, r.Namespace, custom, outside)
}

// Sweep destroys the cases that earlier runs kept or were killed in, and returns their namespaces. No other run may
// be using the cluster.
func Sweep(ctx context.Context, client *apiserver.Client) (swept []string, err error) {
	namespaces, err := client.CoreV1().Namespaces().List(ctx,
		metav1.ListOptions{LabelSelector: caseLabel, FieldSelector: "status.phase=Active"})
	if err != nil {
		return nil, err
	}
	err = deleteQuota(ctx, client, metav1.NamespaceDefault) // of a killed `shoal hold`
	for _, namespace := range namespaces.Items {
		var outside []kube.Ref
		if list := namespace.Annotations[outsideAnnotation]; list != "" {
			err = errors.Join(err, json.Unmarshal([]byte(list), &outside))
		}
		custom, listErr := client.CustomObjects(ctx, namespace.Name)
		err = errors.Join(err, listErr, destroy(ctx, client, namespace.Name, custom, outside))
		swept = append(swept, namespace.Name)
	}
	return swept, err
}

func destroy(ctx context.Context, client *apiserver.Client, namespace string, custom, outside []kube.Ref) error {
	ctx, cancel := client.Patience.Limit(ctx, cleanUpLimit)
	defer cancel()
	var problems []error
	// These go before the namespace, which holds the only list of them, and whose deletion a webhook could refuse.
	for _, ref := range slices.Backward(outside) {
		problems = append(problems, client.Delete(ctx, ref))
	}
	if err := client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); !apierrors.IsConflict(err) {
		problems = append(problems, apiserver.IgnoreMissing(err))
	}
	// No pod can be created from here on.
	problems = append(problems, client.CoreV1().Pods(namespace).DeleteCollection(ctx,
		metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{}))
	// The operator behind a finalizer may be gone, or in the middle of a long wait.
	for _, ref := range custom {
		problems = append(problems, client.Delete(ctx, ref),
			apiserver.IgnoreMissing(client.Merge(ctx, ref, `{"metadata":{"finalizers":null}}`)))
	}
	err := errors.Join(problems...)
	if err == nil {
		err = client.AwaitGone(ctx, cleanUpLimit, outside...)
	}
	if err == nil {
		err = client.AwaitDiscovery(ctx, outside)
	}
	if err != nil {
		return fmt.Errorf("clean up namespace %s: %w", namespace, err)
	}
	return nil
}
