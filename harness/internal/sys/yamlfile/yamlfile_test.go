package yamlfile

import (
	"testing"

	. "github.com/onsi/gomega"
)

type settings struct {
	Name    string `yaml:"name"`
	Servers []struct {
		Port int  `yaml:"port"`
		TLS  bool `yaml:"tls"`
	} `yaml:"servers"`
}

func TestAProblemIsWordedForWhoeverWroteTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"nmae: a":                    `f:1: unknown key "nmae" (did you mean name?); the keys here are name, servers`,
		"servers:\n- colour: blue":   `f:2: unknown key "colour"; the keys here are port, tls`,
		"servers:\n- port: '80'":     "f:2: expected a whole number, without quotes, found the text `80`",
		"name: [a]\nservers: {a: b}": "f:1: expected text, found a list\nf:2: expected a list, found a mapping",
	} {
		_, file := Parse[settings]("f", []byte(text))
		NewWithT(t).Expect(file.Err()).To(MatchError(want))
	}
}

func TestAWarningHasTheLineOfItsPlaceAndRefusesNothing(t *testing.T) {
	g := NewWithT(t)
	_, file := Parse[settings]("f", []byte("name: a\nservers:\n- port: 1\n- port: 2\n"))
	file.Top().Key("servers").Item(1).Key("tls").Warnf("TLS is off")
	g.Expect(file.Warnings()).To(Equal([]string{"f:4: TLS is off"}))
	g.Expect(file.Err()).To(Succeed())
}
