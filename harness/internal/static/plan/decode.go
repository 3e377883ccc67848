package plan

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

// document is what Helm sorts. A List is sorted as a whole, and opened afterwards.
type document struct {
	render.Document
	fields  map[string]any
	objects []*Object
}

// Decoder builds releases from one result, and decodes each document once for all of them.
type Decoder struct {
	Result    *render.Result
	Name      string // the release's
	Namespace string
	decoded   map[render.Document]document
}

// Release orders the documents as the sorter does.
func (d *Decoder) Release(documents []render.Document, sorter Sorter) (*Release, error) {
	r := &Release{sorter: sorter, Name: d.Name, Namespace: d.Namespace}
	count := 0
	for _, source := range documents {
		doc, err := d.open(source)
		count += len(doc.objects)
		switch {
		case count > kube.MaxObjects:
			return nil, kube.ErrTooManyObjects
		case err != nil:
			return nil, fmt.Errorf("%s: %w", cmp.Or(source.Template, fmt.Sprint("line ", source.Line)), err)
		case source.InCRDs:
			r.CRDs = append(r.CRDs, doc.objects...)
		default:
			r.documents = append(r.documents, doc)
		}
	}
	if err := r.order(); err != nil {
		return nil, err
	}
	for _, o := range r.All() {
		if o.podMistake {
			r.Unchecked = append(r.Unchecked, fmt.Sprintf("a part of the pod of %s, where a field has the wrong type", o))
		}
	}
	r.index()
	return r, nil
}

// open gives each release objects of its own, since their places in the order differ. What they hold is shared.
func (d *Decoder) open(source render.Document) (doc document, err error) {
	if d.decoded == nil {
		d.decoded = map[render.Document]document{}
	}
	doc, known := d.decoded[source]
	if !known {
		if doc, err = d.decode(source); err != nil {
			return doc, err
		}
		d.decoded[source] = doc
	}
	own := make([]*Object, len(doc.objects))
	for i, o := range doc.objects {
		own[i] = new(*o)
	}
	doc.objects = own
	return doc, nil
}

func (d *Decoder) decode(source render.Document) (document, error) {
	doc, content := document{Document: source}, d.Result.Contents[source.Content]
	if err := json.Unmarshal(content, &doc.fields); err != nil {
		return doc, err
	}
	manifests, err := kube.Items(doc.fields)
	if source.InCRDs && (err != nil || doc.fields["kind"] == "Kustomization") || len(doc.fields) == 0 {
		return doc, nil // a kustomization.yaml lies in many a crds folder
	}
	for _, m := range manifests {
		id := idOf(m, d.Namespace)
		if version := m.GroupVersionKind(); id.Group == "" && version.Version == "v1" && !scheme.Scheme.Recognizes(version) {
			return doc, fmt.Errorf("apiVersion v1 has no kind %q", id.Kind)
		}
		o := &Object{ID: id, Fields: m.Object, Template: source.Template, Line: source.Line, InCRDs: source.InCRDs}
		if len(manifests) == 1 {
			o.Size = len(content)
		}
		o.RepeatedKey, o.podMistake = d.Result.RepeatedKeys[source.Content], o.readPod() != nil
		for _, name := range secretsMadeBy(o) {
			o.Makes = append(o.Makes, ID{Kind: "Secret", Namespace: o.Namespace, Name: name})
		}
		doc.objects = append(doc.objects, o)
	}
	return doc, err
}
