// Package java makes components of the Java classes that a file names. They run in one
// JVM beside the agent, against the user's own Flume API. An agent that names no class
// links none of this.
//
// Events stay in the agent's channels, or with their source, until Java has dealt with
// them. So a JVM that ends is an outage like any other: it loses nothing.
package java

import "github.com/flumec/flumec/runtime/feature/java/internal/jvm"

type (
	// JVM is the process that hosts the classes. It is an agent.Service.
	JVM = jvm.Machine
	// Config is what the compiler knows of the JVM.
	Config = jvm.Config
	// Class is one use of a Java class.
	Class = jvm.Class
)

// New returns a JVM that starts with its agent.
func New(config Config) *JVM { return jvm.New(config) }
