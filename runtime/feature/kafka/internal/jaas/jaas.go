// Package jaas reads the Java login settings that hold a Kafka client's
// credentials. Its errors never quote the text, which holds passwords.
package jaas

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/component"
)

const (
	fileProperty = "java.security.auth.login.config"
	section      = "KafkaClient"
)

// ErrAbsent says that nothing names a login module.
var ErrAbsent = errors.New("SASL needs credentials: set sasl.jaas.config, or start the agent with -D" + fileProperty + "=FILE")

// Options are those of one login module, by name.
type Options map[string]string

// Is reports whether an option is true.
func (o Options) Is(name string) bool { return strings.EqualFold(o[name], "true") }

type module struct {
	class   string
	options Options
}

// Load returns the options of a login module whose class has one of the given
// simple names. They come from inline, the value of sasl.jaas.config, or else
// from the KafkaClient section of the process's JAAS file.
func Load(inline string, properties component.Properties, classes ...string) (Options, error) {
	origin := "sasl.jaas.config"
	var modules []module
	var err error
	path := strings.TrimPrefix(strings.TrimPrefix(properties[fileProperty], "="), "file:")
	switch {
	case inline != "":
		s := scanner{text: inline}
		modules, err = s.modules("")
	case path != "":
		origin = path
		modules, err = readFile(path, properties)
	default:
		return nil, ErrAbsent
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	for _, m := range modules {
		if slices.Contains(classes, m.class[strings.LastIndexByte(m.class, '.')+1:]) {
			return m.options, nil
		}
	}
	return nil, fmt.Errorf("%s has no %s, which this sasl.mechanism needs", origin, classes[0])
}

// Password returns the user and the password of the PLAIN and SCRAM mechanisms.
// As in Java, either module serves for both.
func Password(inline string, properties component.Properties) (Options, error) {
	options, err := Load(inline, properties, "PlainLoginModule", "ScramLoginModule")
	if err == nil && (options["username"] == "" || options["password"] == "") {
		err = errors.New("the JAAS login module needs both username and password")
	}
	return options, err
}

func readFile(path string, properties component.Properties) ([]module, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := scanner{text: strings.TrimPrefix(string(data), "\ufeff")}
	for name := s.next(); name != (token{}); name = s.next() {
		if s.next() != (token{mark: "{"}) {
			return nil, s.expected("{")
		}
		modules, err := s.modules("}")
		if err != nil {
			return nil, err
		}
		if name.word == section {
			for _, m := range modules {
				expand(m.options, properties)
			}
			return modules, nil
		}
		if s.next() != (token{mark: ";"}) {
			return nil, s.expected(";")
		}
	}
	return nil, fmt.Errorf("no %s section", section)
}

// expand replaces each ${name} that names a -D property.
func expand(options Options, properties component.Properties) {
	pairs := []string{"${/}", string(os.PathSeparator)}
	for name, value := range properties {
		pairs = append(pairs, "${"+name+"}", value)
	}
	if home, err := properties.Home(); err == nil {
		pairs = append(pairs, "${user.home}", home)
	}
	for name, value := range options {
		options[name] = strings.NewReplacer(pairs...).Replace(value)
	}
}

// modules reads entries up to the mark end, where "" is the end of the text.
func (s *scanner) modules(end string) (modules []module, err error) {
	for t := s.next(); t != (token{mark: end}); t = s.next() {
		m := module{t.word, Options{}}
		flags := []string{"required", "requisite", "sufficient", "optional"}
		if !t.isWord || !slices.Contains(flags, strings.ToLower(s.next().word)) {
			return nil, s.expected(`a login module's class and "required"`)
		}
		for t = s.next(); t.isWord; t = s.next() {
			equals, value := s.next(), s.next()
			if equals.mark != "=" || !value.isWord {
				return nil, s.expected(`name="value"`)
			}
			m.options[t.word] = value.word
		}
		if t.mark != ";" {
			return nil, s.expected("; after the options")
		}
		modules = append(modules, m)
	}
	return modules, nil
}
