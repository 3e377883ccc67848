package proxy

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// maxBody is above the API server's own limit of 3 MiB, so that the server is the one to refuse.
const maxBody = 8 << 20

// Change is a request that creates, changes or deletes one object. Helm 3 creates with POST and Helm 4 with
// PATCH, so only the answer tells a creation from a change.
type Change struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
	Method          string
	Body            *kube.Object // what could be read of the object or the patch; never nil
}

var paths = request.RequestInfoFactory{
	APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api"),
}

// readChange leaves the request as it found it. Reads, dry runs and subresources are no changes.
func readChange(r *http.Request) (change Change, ok bool, err error) {
	info, pathErr := paths.NewRequestInfo(r)
	ok = pathErr == nil && info.IsResourceRequest && info.Subresource == "" && !r.URL.Query().Has("dryRun") &&
		slices.Contains([]string{"create", "update", "patch", "delete"}, info.Verb)
	if !ok {
		return change, false, nil
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	if err != nil {
		return change, false, err
	}
	r.Body = io.NopCloser(bytes.NewReader(data))
	body := decode(data, r.Header.Get("Content-Type"))
	change = Change{
		Resource:  schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
		Namespace: info.Namespace, Name: cmp.Or(info.Name, body.GetName(), body.GetGenerateName()),
		Method: r.Method, Body: body,
	}
	return change, change.Name != "", nil
}

// decode gives an empty object for a body that is none, such as a JSON patch. Judging it is the server's job.
func decode(data []byte, contentType string) *kube.Object {
	o := &kube.Object{}
	if !strings.Contains(contentType, "protobuf") {
		_ = yaml.Unmarshal(plain.EscapeJSON(data), &o.Object) // JSON is YAML, but for some characters
	} else if typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil); err == nil {
		o.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return o
}
