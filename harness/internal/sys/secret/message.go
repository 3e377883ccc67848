package secret

import (
	"regexp"
	"strings"
)

// quotingMessages are those in which a parser quotes a value, or a piece of one, with what is said in their place. They
// are reworded whatever the value's key is called.
var quotingMessages = []struct {
	message *regexp.Regexp
	instead string
}{
	// The YAML parsers.
	{
		message: regexp.MustCompile(`unknown anchor '.*' referenced`),
		instead: "an alias names no anchor (text that begins with * needs quotes)",
	},
	{
		message: regexp.MustCompile(`anchor '.*' value contains itself`),
		instead: "an anchor's value contains itself",
	},
	{
		message: regexp.MustCompile(`(invalid map key|[Uu]nsupported map key of type): .*`),
		instead: "a mapping or a list stands as a key (text that begins with { or [ needs quotes)",
	},
	{
		message: regexp.MustCompile("(cannot (?:unmarshal|decode) !\\S*) `(?s:.*?)` (into|as) "),
		instead: "$1 $2 ",
	},
	// The parser of --set, which Flux uses for a targetPath too.
	{
		message: regexp.MustCompile(`key (map )?".*" has no value( \(cannot end with ,\))?`),
		instead: `a part of it has no = (a comma inside a value is written \,)`,
	},
	{
		message: regexp.MustCompile(`(error parsing index): .*`),
		instead: `$1 (a comma inside a value is written \,)`,
	},
	// The validator of values.schema.json.
	{
		message: regexp.MustCompile(`(at '[^']*': )'.*' (does not match pattern)`),
		instead: "${1}the value $2",
	},
	{
		message: regexp.MustCompile(`(at '[^']*': )'.*' (is not valid [\w-]+).*`),
		instead: "${1}the value $2",
	},
	{
		message: regexp.MustCompile(`((?:[mM]inimum|[mM]aximum|multipleOf): )got \S+ want`),
		instead: "${1}want",
	},
	// The parser of addresses, which takes a password with a slash for a port.
	{
		message: regexp.MustCompile(`(invalid port|invalid URL escape) "[^"]*"( after host)?`),
		instead: "$1 (signs in a password must be percent-encoded)",
	},
}

func withoutQuotedValues(text string) string {
	for _, m := range quotingMessages {
		text = m.message.ReplaceAllString(text, m.instead)
	}
	return text
}

// credentials matches a user with a password, or a token by itself. People leave signs in a password unescaped, so it
// may hold any. Digits before a slash are a port, and what follows may be a chart with its @digest.
var credentials = regexp.MustCompile(`://(?:[^/:@\s\[]*:\d*[^\d/\s"][^\s"]*|[^/\s"]+)@`)

// assignment matches a parameter of an address, or a setting as for --set.
var assignment = regexp.MustCompile(`([\w.-]+)=([^\s&,"']+)`)

// URL takes the user and the password out of each address in a text, and masks the secrets among its parameters.
func URL(text string) string {
	return withoutAssignedSecrets(credentials.ReplaceAllString(text, "://"))
}

// maskAddresses is URL for a quotation, which must show that something is left out.
func maskAddresses(text string) string {
	return withoutAssignedSecrets(credentials.ReplaceAllString(text, "://"+Mask+"@"))
}

func withoutAssignedSecrets(text string) string {
	if !strings.Contains(text, "=") { // the expression is slow to find that out
		return text
	}
	return assignment.ReplaceAllStringFunc(text, func(setting string) string {
		key, value, _ := strings.Cut(setting, "=")
		if !namesSecret(key) || isLabel(value) || strings.HasPrefix(value, "{{") {
			return setting
		}
		return key + "=" + Mask
	})
}
