package snapshot

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Reported is an error of Helm's. Much of what Helm refuses leaves no other trace.
type Reported struct {
	Error string
	// Namespace is that of the release, which may have no record.
	Namespace string
	// InTheWay is the object that Helm may not take over, or the zero ID.
	InTheWay ID
	// Unserved is the object whose kind Helm has not found, or the zero ID.
	Unserved ID
	// Asked is the apiVersion that the chart has for it, and Served the one that the cluster has, or "".
	Asked, Served string
}

var (
	cannotBeImported = regexp.MustCompile(`(\w+) "([^"]+)" in namespace "([^"]*)" exists and cannot be imported`)
	noSuchKind       = regexp.MustCompile(
		`(?:name: "([^"]*)" namespace: "([^"]*)" from "[^"]*": )?no matches for kind "(\w+)" in version "([^"]+)"`)
)

// ReadError takes an error as a terminal or a log has it. The group of InTheWay, and Served, are left for the cluster
// to tell.
func ReadError(text, namespace string) Reported {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, `\"`, `"`)), " ")
	r := Reported{Error: text, Namespace: namespace}
	if match := cannotBeImported.FindStringSubmatch(text); match != nil {
		r.InTheWay = ID{Kind: match[1], Name: match[2], Namespace: match[3]}
	}
	if match := noSuchKind.FindStringSubmatch(text); match != nil {
		r.Asked = match[4]
		group := schema.FromAPIVersionAndKind(r.Asked, match[3]).Group
		r.Unserved = ID{Group: group, Kind: match[3], Name: match[1], Namespace: match[2]}
	}
	return r
}
