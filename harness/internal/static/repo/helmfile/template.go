package helmfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"reflect"
	"strings"
	"text/template"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

// scope is what a template sees.
type scope struct {
	Environment struct {
		Name, KubeContext string
		Values            tree.Fields
	}
	Namespace           string
	Values, StateValues tree.Fields
	Release             *releaseScope
}

type releaseScope struct {
	Name, Namespace, Chart, KubeContext string
	Labels                              map[string]string
}

func (l *loader) scope(release *releaseScope) scope {
	s := scope{Namespace: l.Namespace, Values: l.values, StateValues: l.values, Release: release}
	s.Environment.Name, s.Environment.KubeContext, s.Environment.Values = l.environment, l.kubeContext, l.values
	return s
}

func (l *loader) render(name, text string, release *releaseScope) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	return l.execute(name, text, l.scope(release), "missingkey=error")
}

func (l *loader) execute(name, text string, data any, option string) (string, error) {
	t := template.New(name).Option(option)
	t.Funcs(tree.Functions()).Funcs(l.functions(t, option))
	helpers, _ := fs.Glob(l.FS(), path.Join(l.folder, "_*.tpl")) // a bad pattern matches nothing
	for _, helper := range helpers {
		definitions, err := l.Text(helper)
		if err == nil {
			_, err = t.New(helper).Parse(string(definitions))
		}
		if err != nil {
			return "", err
		}
	}
	var out strings.Builder
	_, err := t.Parse(text)
	if err == nil {
		err = t.Execute(&out, data)
	}
	return out.String(), err
}

// functions are those that helmfile adds. Each that would run a command, or read a secret or a required variable, gives
// graph.Unknown. An optional variable is taken not to be set.
func (l *loader) functions(t *template.Template, option string) template.FuncMap {
	unknown := func(...any) string { return graph.Unknown }
	stat := func(name string) (fs.FileInfo, error) { return fs.Stat(l.FS(), path.Join(l.folder, name)) }
	entries := func(name string) ([]fs.DirEntry, error) { return fs.ReadDir(l.FS(), path.Join(l.folder, name)) }
	return template.FuncMap{
		"exec": unknown, "envExec": unknown, "requiredEnv": unknown, "fetchSecretValue": unknown,
		"env":              func(string) string { return "" },
		"expandenv":        func(text string) string { return os.Expand(text, func(string) string { return "" }) },
		"expandSecretRefs": func(values tree.Fields) tree.Fields { return values },

		"isFile":         func(name string) bool { info, err := stat(name); return err == nil && !info.IsDir() },
		"isDir":          func(name string) bool { info, err := stat(name); return err == nil && info.IsDir() },
		"readDirEntries": entries,
		"readDir": func(name string) (files []string, err error) {
			all, err := entries(name)
			for _, entry := range all {
				if !entry.IsDir() {
					files = append(files, path.Join(name, entry.Name()))
				}
			}
			return files, err
		},
		"readFile": func(name string) (string, error) {
			text, err := l.Text(path.Join(l.folder, name))
			return string(text), err
		},

		"tpl": func(text string, data any) (string, error) { return l.execute(t.Name(), text, data, option) },
		"include": func(name string, data any) (string, error) {
			var out strings.Builder
			err := t.ExecuteTemplate(&out, name, data)
			return out.String(), err
		},
		"required": func(message string, value any) (any, error) {
			if value == nil || value == "" {
				return nil, errors.New(message)
			}
			return value, nil
		},
		"get":            get,
		"getOrNil":       func(at string, from any) (any, error) { return get(at, nil, from) },
		"sprigGet":       tree.Functions()["get"],
		"setValueAtPath": setValueAtPath,
	}
}

// get takes a path with dots, perhaps a default, and last what to look in.
func get(at string, args ...any) (any, error) {
	value := args[len(args)-1]
	for key := range strings.SplitSeq(at, ".") {
		found := false
		if fields, isMap := value.(tree.Fields); isMap {
			value, found = fields[key]
		} else if from := reflect.Indirect(reflect.ValueOf(value)); from.Kind() == reflect.Struct {
			if field := from.FieldByName(key); field.IsValid() {
				value, found = field.Interface(), true
			}
		}
		if !found && len(args) > 1 {
			return args[0], nil
		} else if !found {
			return nil, fmt.Errorf("there is no value %s", at)
		}
	}
	return value, nil
}

func setValueAtPath(at string, value any, fields tree.Fields) (tree.Fields, error) {
	keys := strings.Split(at, ".")
	parent := kube.Map(fields, keys[:len(keys)-1]...)
	if parent == nil {
		return nil, fmt.Errorf("there is no mapping for %s", at)
	}
	parent[keys[len(keys)-1]] = value
	return fields, nil
}
