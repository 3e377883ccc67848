package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// stream reads manifests, such as the output of `helm template`, whose comments name the templates.
func (r *renderer) stream(manifests []byte) ([]Document, error) {
	read, err := kube.Documents(manifests)
	if err != nil {
		return nil, err
	}
	if len(read) == 0 {
		return nil, errors.New("the input holds no manifest; did the command before the pipe fail?")
	}
	documents := make([]Document, len(read))
	for i, d := range read {
		text := string(d.JSON) // no template has printed it, so its JSON stands for its text
		content := r.keep(text, d.JSON)
		documents[i] = Document{
			Template: d.Source,
			Line:     d.Line,
			InCRDs:   !r.AsTemplate && isInCRDsFolder(d.Source),
			Content:  content,
		}
	}
	return documents, nil
}

// isInCRDsFolder is false for a folder of that name among the templates, which Helm treats like any other.
func isInCRDsFolder(file string) bool {
	return strings.Contains("/"+file, "/crds/") && !strings.Contains(file, "/templates/")
}

// split cuts a file into documents as Helm does. Helm's own function takes longer than most charts take to render.
func split(file string) []string {
	const blanks = " \t\n\f\r"
	var documents []string
	rest := strings.TrimPrefix(strings.TrimSpace(file), "---")
	for rest != "" {
		var document string
		document, rest, _ = strings.Cut(strings.TrimLeft(rest, blanks), "\n---")
		if document != "" {
			documents = append(documents, strings.TrimSpace(document))
		}
	}
	return documents
}

// appendFiles appends the documents of rendered files, in the order of their names.
func (r *renderer) appendFiles(documents []Document, files map[string]string, inCRDs bool) ([]Document, error) {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !holdsManifests(name) {
			continue
		}
		size += len(files[name])
		if size > kube.MaxManifestBytes {
			return nil, fmt.Errorf("the manifests are %w", plain.TooLarge(kube.MaxManifestBytes))
		}
		texts := split(files[name])
		if len(documents)+len(texts) > kube.MaxObjects {
			return nil, kube.ErrTooManyObjects
		}
		for _, text := range texts {
			content, err := r.parse(text, inCRDs)
			if err != nil {
				return nil, fmt.Errorf("%s renders bad YAML: %w; `helm template --debug` shows it", name, err)
			}
			if content != noContent {
				documents = append(documents, Document{Template: name, InCRDs: inCRDs, Content: content})
			}
		}
	}
	return documents, nil
}

// holdsManifests is false for the notes and for a file of helpers.
func holdsManifests(file string) bool {
	return !strings.HasSuffix(file, "NOTES.txt") && !strings.HasPrefix(path.Base(file), "_")
}

// noContent stands for a document that holds only comments.
const noContent = -1

// parse keeps a document's JSON in the result, and returns its index in Contents.
func (r *renderer) parse(text string, inCRDs bool) (int, error) {
	if content, isKnown := r.known[text]; isKnown {
		return content, nil
	}
	parsed, err := r.memory.document(text)
	if err != nil || parsed.json == nil {
		return noContent, err
	}
	content := r.keep(text, parsed.json)
	// Only a post-renderer refuses a repeated key, and none sees the crds folder.
	if parsed.repeated != (RepeatedKey{}) && !inCRDs {
		r.result.RepeatedKeys[content] = parsed.repeated
	}
	return content, nil
}

// document parses a text, unless it has done so before.
func (m *memory) document(text string) (parsedDocument, error) {
	parsed, isKnown := m.documents[text]
	if isKnown {
		return parsed, nil
	}
	ended := []byte(text + "\n") // as Helm ends each document, which counts in a block of text

	// Helm accepts a repeated key, which the strict parser refuses. After a refusal, the lenient parser decides.
	data, err := yaml.YAMLToJSONStrict(ended)
	if err != nil {
		if data, err = yaml.YAMLToJSON(ended); err != nil {
			return parsed, err
		}
		parsed.repeated = repeatedKeyIn(text)
	}
	if bytes.HasPrefix(data, []byte("{")) {
		parsed.json = data
	} else if string(data) != "null" {
		return parsed, kube.ErrNoMapping
	}
	m.documents[strings.Clone(text)] = parsed // the text is a part of a whole file, which need not be kept
	m.size += len(text)
	return parsed, nil
}

// keep adds a document's JSON to the result's Contents, unless the same text was kept before, and returns its index.
func (r *renderer) keep(text string, data json.RawMessage) int {
	if content, isKnown := r.known[text]; isKnown {
		return content
	}
	content := len(r.result.Contents)
	r.known[text] = content
	r.result.Contents = append(r.result.Contents, data)
	return content
}

// replaceContentsByTexts gives the result the text of each document that a template has printed.
func (r *renderer) replaceContentsByTexts() {
	isPrinted := map[int]bool{}
	for _, d := range slices.Concat(r.result.Install, r.result.Upgrade) {
		if !isInCRDsFolder(d.Template) {
			isPrinted[d.Content] = true
		}
	}
	r.result.Texts = make([]string, len(r.result.Contents))
	r.result.Contents = nil
	for text, content := range r.known {
		if isPrinted[content] {
			r.result.Texts[content] = text
		}
	}
}

// objects decodes documents. What is no object is left for the plan to report.
func (r *renderer) objects(documents []Document) []*kube.Object {
	var all []*kube.Object
	for _, d := range documents {
		objects, _ := kube.DecodeJSON(r.result.Contents[d.Content])
		all = append(all, objects...)
	}
	return all
}

// objectsOfKind is objects for one kind. It does not decode the documents that never name it.
func (r *renderer) objectsOfKind(documents []Document, kind string) []*kube.Object {
	mention := []byte(`"kind":"` + kind) // as in SecretList too
	lacksName := func(d Document) bool { return !bytes.Contains(r.result.Contents[d.Content], mention) }
	objects := r.objects(slices.DeleteFunc(slices.Clone(documents), lacksName))
	return slices.DeleteFunc(objects, func(o *kube.Object) bool { return o.GetKind() != kind })
}
