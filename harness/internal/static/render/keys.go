package render

import (
	"bytes"
	"slices"
	"text/template/parse"

	"github.com/helm-shoal/shoal/harness/internal/static/syntax"
)

// certifiers generate a key of RSA for their certificate. Each has a twin, with WithKey after its name, that takes the
// key as its last argument.
var certifiers = []string{"genCA", "genSelfSignedCert", "genSignedCert"}

const quickKey = `genPrivateKey "ecdsa"`

// withQuickKeys returns a template that generates elliptic keys in place of those of RSA. Its keys and certificates are
// as real and as random as before, and no line moves.
func withQuickKeys(template []byte) []byte {
	if slowKey := []byte(`genPrivateKey "rsa"`); bytes.Contains(template, slowKey) { // most need no copy
		template = bytes.ReplaceAll(template, slowKey, []byte(quickKey))
	}
	if !mentionsAny(template, certifiers) {
		return template
	}
	var rewritten []byte
	copied := 0 // the offset up to which the template has been taken over
	for _, action := range syntax.Parse("", string(template)).Actions {
		for _, function := range action.Functions() {
			if !slices.Contains(certifiers, function.Ident) || isPipedInto(template, function) {
				continue
			}
			rewritten = append(rewritten, template[copied:function.Pos]...)
			rewritten = append(rewritten, quickKey+" | "+function.Ident+"WithKey"...)
			copied = int(function.Pos) + len(function.Ident)
		}
	}
	return append(rewritten, template[copied:]...)
}

// isPipedInto reports whether a function gets its last argument through a pipe, where the key would have to come.
func isPipedInto(template []byte, function *parse.IdentifierNode) bool {
	return bytes.HasSuffix(bytes.TrimSpace(template[:function.Pos]), []byte("|"))
}
