package handover

import (
	"encoding/json"
	"os"
)

// A configurable agent is its binary and its files. If an edit of those keeps the new agent
// from starting, the old one needs them as they were. They travel in the environment.
const (
	// previousFilesVariable has the old agent's files, for the new one to give back.
	previousFilesVariable = "FLUMEC_PREVIOUS_FILES"
	// filesVariable has them once they are given back.
	filesVariable = "FLUMEC_FILES"
	// maxVariable is a little less than Linux allows for one variable.
	maxVariable = 127 << 10
)

var (
	// These two may hold secrets, so they are taken before any child process starts.
	previousFiles = takeVariable(previousFilesVariable)
	givenFiles    = takeVariable(filesVariable)

	ownFiles = map[string][]byte{} // by path
)

func takeVariable(name string) string {
	value := os.Getenv(name)
	_ = os.Unsetenv(name) // It cannot fail.
	return value
}

// ReadFile returns what read does, unless this agent has come back in place of one that did
// not start. Then it returns what the file had before.
func ReadFile(path string, read func(path string) ([]byte, error)) (data []byte, err error) {
	var given map[string][]byte
	_ = json.Unmarshal([]byte(givenFiles), &given) // Usually there are none.
	data, isGiven := given[path]
	if !isGiven {
		data, err = read(path)
	}
	ownFiles[path] = data
	return data, err
}

// Files is the files of one agent, encoded. It is empty if they are too large.
type Files string

// OwnFiles returns what ReadFile has read.
func OwnFiles() Files {
	text, err := json.Marshal(ownFiles)
	if err != nil || len(text) > maxVariable {
		return ""
	}
	return Files(text)
}

// PreviousFiles returns the files of the agent that this one has taken over from.
func PreviousFiles() Files { return Files(previousFiles) }

// ToKeep returns the entry for the environment of a new agent.
func (f Files) ToKeep() string { return previousFilesVariable + "=" + string(f) }

// ToUse returns the entry for the environment of an agent that comes back.
func (f Files) ToUse() string { return filesVariable + "=" + string(f) }
