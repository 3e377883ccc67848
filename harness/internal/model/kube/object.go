// Package kube reads Kubernetes objects as plain data. It talks to no cluster; package apiserver does.
package kube

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is a Kubernetes object of any kind.
type Object = unstructured.Unstructured

// As converts an object to its Go type.
func As[T any](o *Object) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed)
}

// Name is Kind/name, as scenarios and reports write an object.
func Name(o *Object) string { return o.GetKind() + "/" + o.GetName() }

// KindOf returns the kind of a Kind/name.
func KindOf(name string) string {
	kind, _, _ := strings.Cut(name, "/")
	return kind
}

var validName = regexp.MustCompile(`^[A-Z*][A-Za-z0-9*]*/[^/\s]+$`)

// CheckName fails unless name is written Kind/name. Either part may hold a *.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf(
			"an object is written Kind/name, with the kind's capital letters, such as Deployment/app, not %q", name)
	}
	return nil
}

// FixtureLabel marks the objects in a case's namespace that belong to Shoal and not to the chart.
const FixtureLabel = "shoal.local/fixture"

// Owned returns the labels with which Shoal marks what it creates.
func Owned() map[string]string { return map[string]string{"shoal.local/owned": "true"} }

// IsOwned reports whether Shoal created the object.
func IsOwned(o *Object) bool {
	return labels.SelectorFromSet(Owned()).Matches(labels.Set(o.GetLabels()))
}

// Condition is one entry of an object's status.conditions.
type Condition struct{ Type, Status, Reason, Message string }

// Conditions lists an object's conditions.
func Conditions(o *Object) []Condition {
	var conditions []Condition
	for _, c := range Maps(o.Object, "status", "conditions") {
		conditions = append(conditions,
			Condition{Text(c, "type"), Text(c, "status"), Text(c, "reason"), Text(c, "message")})
	}
	return conditions
}

// Is reports whether the object's condition of that type is true.
func Is(o *Object, condition string) bool {
	return slices.ContainsFunc(Conditions(o), func(c Condition) bool { return c.Type == condition && c.Status == "True" })
}

// Ready fails, with the reason, unless the object has reached what its spec asks for: a rollout is over, a Job
// is complete, a claim is bound.
func Ready(o *Object) error {
	if o.GetKind() == "Job" {
		if Is(o, "Complete") {
			return nil
		}
		return fmt.Errorf("%s is not complete", Name(o))
	}
	result, err := status.Compute(o)
	if err != nil {
		return err
	}
	if result.Status != status.CurrentStatus {
		return fmt.Errorf("%s is not ready: %s", Name(o), result.Message)
	}
	return nil
}
