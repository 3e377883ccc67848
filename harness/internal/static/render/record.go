package render

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
)

// oversizeRecord gives the size of the record that Helm would store for the release, if a Secret cannot hold it, or 0.
// The record has the chart's own files, the user's values and every manifest, as JSON that is compressed and encoded.
func oversizeRecord(loaded *chart.Chart, values map[string]any, rendered map[string]string) int {
	if contentSize(loaded, values, rendered) <= surelyFits {
		return 0
	}
	var manifest strings.Builder
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		for _, document := range split(rendered[name]) {
			fmt.Fprintf(&manifest, "---\n# Source: %s\n%s\n", name, document)
		}
	}
	// All of it was read from YAML, so encoding it cannot fail.
	record, _ := json.Marshal(helmrelease.Release{Chart: loaded, Config: values, Manifest: manifest.String()})

	// Helm uses the best compression, which is slow. Most records fit with none, or with the quickest.
	if encodedSize(len(record)) <= corev1.MaxSecretSize {
		return 0
	}
	if encodedSize(compressedSize(record, gzip.BestSpeed)) <= corev1.MaxSecretSize {
		return 0
	}
	size := encodedSize(compressedSize(record, gzip.BestCompression))
	if size <= corev1.MaxSecretSize {
		return 0
	}
	return size
}

// surelyFits is a size of content whose record fits even if nothing in it can be compressed. Compression then still
// undoes most of what JSON has added, and base64 adds a third.
const surelyFits = corev1.MaxSecretSize * 2 / 3

// contentSize counts the bytes that go into a record. A subchart's files are no part of it, but its defaults are.
func contentSize(loaded *chart.Chart, values map[string]any, rendered map[string]string) int {
	settings, _ := json.Marshal([]any{loaded.Metadata, loaded.Lock, loaded.Values, values}) // all were read from YAML
	size := len(settings) + len(loaded.Schema)
	for _, f := range slices.Concat(loaded.Templates, loaded.Files) {
		size += len(f.Name) + len(f.Data)
	}
	for name, text := range rendered {
		size += len(name) + len(text)
	}
	return size
}

// encodedSize is the size of that many bytes in base64.
func encodedSize(size int) int { return base64.StdEncoding.EncodedLen(size) }

func compressedSize(data []byte, level int) int {
	var compressed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&compressed, level) // the level is valid, and a Buffer takes everything
	_, _ = w.Write(data)
	_ = w.Close()
	return compressed.Len()
}
