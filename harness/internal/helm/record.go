package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
)

// RecordType is the type of the Secrets in which both majors store releases.
const RecordType corev1.SecretType = "helm.sh/release.v1"

// Record opens a release's Secret, as anyone who may read Secrets can: it is gzipped JSON in base64.
func Record(secret *corev1.Secret) ([]byte, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(reader)
	return data, errors.Join(err, reader.Close())
}

// Description is what `helm history` shows for the record, or "" if it cannot be read.
func Description(secret *corev1.Secret) string {
	var release struct{ Info struct{ Description string } }
	if data, err := Record(secret); err != nil || json.Unmarshal(data, &release) != nil {
		return ""
	}
	return release.Info.Description
}
