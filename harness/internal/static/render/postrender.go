package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// placeAnnotation carries a document's place through kustomize, which may reorder and drop objects.
const placeAnnotation = "shoal.local/document"

// postRender passes the documents through each of the source's post-renderers, as helm-controller does.
func (p *renderer) postRender(source *Source, documents []Document) (_ []Document, err error) {
	for _, post := range source.PostRenderers {
		if documents, err = p.kustomize(post, source.SparesHooks, documents); err != nil {
			return nil, fmt.Errorf("a post-renderer fails: %w", err)
		}
	}
	return documents, nil
}

func (p *renderer) kustomize(post helmv2.Kustomize, sparesHooks bool, documents []Document) ([]Document, error) {
	var input []byte
	var out []Document
	for i, d := range documents {
		objects := p.objects([]Document{d})
		if d.InCRDs || len(objects) == 0 || sparesHooks && objects[0].GetAnnotations()["helm.sh/hook"] != "" {
			out = append(out, d)
			continue
		}
		for _, o := range objects {
			o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{placeAnnotation: strconv.Itoa(i)}))
			data, err := yaml.Marshal(o.Object)
			if err != nil {
				return nil, err
			}
			input = fmt.Appendf(input, "---\n%s", data)
		}
	}

	// The fields of a post-renderer are those of a kustomization.
	kustomization, err := json.Marshal(struct {
		helmv2.Kustomize
		Resources []string `json:"resources"`
	}{post, []string{"rendered.yaml"}})
	files := filesys.MakeFsInMemory()
	err = errors.Join(err, files.WriteFile("kustomization.yaml", kustomization), files.WriteFile("rendered.yaml", input))
	if err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}

	for _, resource := range built.Resources() {
		annotations := resource.GetAnnotations()
		place, _ := strconv.Atoi(annotations[placeAnnotation]) // a patch that replaces all annotations loses the place
		delete(annotations, placeAnnotation)
		if err := resource.SetAnnotations(annotations); err != nil {
			return nil, err
		}
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		d := documents[place]
		repeated := p.result.RepeatedKeys[d.Content]
		d.Content, d.InCRDs = p.keep(string(data), data), false
		p.result.RepeatedKeys[d.Content], out = repeated, append(out, d)
	}
	return out, nil
}
