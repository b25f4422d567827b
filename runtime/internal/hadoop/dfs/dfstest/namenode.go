// Package dfstest is an HDFS in memory, whose namenodes and datanodes fail on cue. It
// shows how the client meets faults. Only the tests against Hadoop prove the protocol.
package dfstest

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// Beside these, a Script may return the name of a Java exception.
const (
	Serve      = ""
	HangUp     = "hang up"     // with no effect
	LoseAnswer = "lose answer" // after the effect
	Garble     = "garble"      // the reply, after the effect
	Silence    = "silence"
)

// Script says what a namenode does with a call. The cluster is locked meanwhile.
type Script func(method string) string

// Once is a Script that fails the next call of a method.
func Once(method, fault string) Script {
	return func(called string) string {
		if called != method {
			return Serve
		}
		method = ""
		return fault
	}
}

// Cluster is the files that its namenodes share, and the datanodes.
type Cluster struct {
	Datanodes []*Datanode

	t       *testing.T
	mu      sync.Mutex
	files   map[string]*file
	blocks  map[uint64][]byte
	lastID  uint64
	answers map[string]message // by client and call, so that a repeat has no second effect
	user    string
	calls   map[string]int
}

type file struct {
	id, blockSize uint64
	blocks        []uint64
	open          bool
}

// New starts some datanodes.
func New(t *testing.T, datanodes int) *Cluster {
	c := &Cluster{t: t, files: map[string]*file{}, blocks: map[uint64][]byte{}, answers: map[string]message{}, calls: map[string]int{}}
	for range datanodes {
		d := &Datanode{cluster: c}
		d.address = c.listen(d.serve)
		c.Datanodes = append(c.Datanodes, d)
	}
	return c
}

func (c *Cluster) listen(serve func(net.Conn)) *net.TCPAddr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr)
}

// Namenode starts one, and returns its address. The script may be nil.
func (c *Cluster) Namenode(script Script) string {
	if script == nil {
		script = func(string) string { return Serve }
	}
	return c.listen(func(conn net.Conn) { c.serveCalls(conn, script) }).String()
}

// Files returns the content of each file. The name of one that is open ends in a *.
func (c *Cluster) Files() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := map[string]string{}
	for name, f := range c.files {
		if f.open {
			name += "*"
		}
		all[name] = string(c.content(f))
	}
	return all
}

// Calls returns how often a method has been served.
func (c *Cluster) Calls(method string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls[method]
}

// User returns whom the last client said that it acts as.
func (c *Cluster) User() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.user
}

func (c *Cluster) content(f *file) (data []byte) {
	for _, id := range f.blocks {
		data = append(data, c.blocks[id]...)
	}
	return data
}

func (c *Cluster) serveCalls(conn net.Conn, script Script) {
	const contextCall, saslCall = -3, -33
	in := bufio.NewReader(conn)
	if _, err := in.Discard(len("hrpc") + 3); err != nil {
		return
	}
	for {
		var size uint32
		if binary.Read(in, binary.BigEndian, &size) != nil {
			return
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(in, frame); err != nil {
			return
		}
		header, frame, _ := protobuf.Undelimit(frame)
		first, frame, _ := protobuf.Undelimit(frame)
		request, _, _ := protobuf.Undelimit(frame)
		number := decode(c.t, header, func(f fields) int64 { return f.Signed(headerCallNumber) })

		var reply message
		fault := Serve
		switch number {
		case saslCall:
			reply = message{}.PutUint(saslState, success) // So says a cluster with no security.
		case contextCall:
			c.mu.Lock()
			c.user = decode(c.t, first, func(f fields) string { return f.Message(contextUser).Text(userEffectiveName) })
			c.mu.Unlock()
			continue
		default:
			client := decode(c.t, header, func(f fields) string { return f.Text(headerClientID) })
			method := decode(c.t, first, func(f fields) string { return f.Text(callMethod) })
			reply, fault = c.call(script, fmt.Sprint(client, number), method, request)
		}
		answer := message{}.PutUint(answerCallNumber, uint64(uint32(number)))
		switch fault {
		case HangUp, LoseAnswer:
			return
		case Silence:
			continue
		case Serve:
			answer = answer.PutUint(answerStatus, success)
		case Garble:
			answer = answer.PutUint(answerStatus, success)
			reply = garble(reply)
		default:
			answer = answer.PutUint(answerStatus, failure).
				PutText(answerExceptionClass, "org.apache.hadoop."+fault).
				PutText(answerExceptionText, "scripted")
		}
		body := protobuf.Delimit(protobuf.Delimit(nil, answer), reply)
		if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)); err != nil {
			return
		}
	}
}

func (c *Cluster) call(script Script, key, method string, request message) (reply message, fault string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fault = script(method)
	if fault != Serve && fault != LoseAnswer && fault != Garble {
		return nil, fault
	}
	if earlier, repeated := c.answers[key]; repeated {
		return earlier, fault
	}
	c.calls[method]++
	exception := decode(c.t, request, func(f fields) (exception string) {
		reply, exception = c.perform(method, f)
		return exception
	})
	if exception != "" {
		return nil, exception
	}
	c.answers[key] = reply
	return reply, fault
}

func (c *Cluster) perform(method string, request fields) (reply message, exception string) {
	yes := message{}.PutBool(replyResult, true)
	name := request.Text(requestPath)
	if method == "abandonBlock" {
		name = request.Text(abandonBlockPath)
	}
	f := c.files[name]
	switch method {
	case "getServerDefaults", "renewLease", "mkdirs":
		return nil, ""
	case "delete":
		delete(c.files, name)
		return yes, ""
	case "create":
		if f != nil {
			return nil, "FileAlreadyExistsException"
		}
		c.lastID++
		c.files[name] = &file{id: c.lastID, blockSize: request.Uint(createBlockSize), open: true}
		return message{}.PutBytes(replyResult, c.status(c.files[name])), ""
	}
	if f == nil {
		return nil, "FileNotFoundException"
	}
	switch method {
	case "getFileInfo":
		return message{}.PutBytes(replyResult, c.status(f)), ""
	case "addBlock":
		return c.addBlock(f, request)
	case "abandonBlock":
		f.blocks = f.blocks[:len(f.blocks)-1]
	case "append":
		f.open = true
		return message{}.PutBytes(appendReplyStatus, c.status(f)), ""
	case "complete", "recoverLease":
		f.open = false
	case "isFileClosed":
		if f.open {
			return nil, ""
		}
	case "truncate":
		left := request.Uint(truncateLength)
		for _, id := range f.blocks {
			c.blocks[id] = c.blocks[id][:min(left, uint64(len(c.blocks[id])))]
			left -= uint64(len(c.blocks[id]))
		}
	case "rename2":
		if c.files[request.Text(renameTo)] != nil {
			return nil, "FileAlreadyExistsException"
		}
		c.files[request.Text(renameTo)] = f
		delete(c.files, name)
	case "getBlockLocations":
		blocks := message{}.PutInt(locatedFileLength, len(c.content(f)))
		for _, id := range f.blocks {
			blocks = blocks.PutBytes(locatedFileBlocks, c.locate(id, c.Datanodes))
		}
		return message{}.PutBytes(replyResult, blocks), ""
	default:
		return nil, "RpcNoSuchMethodException"
	}
	return yes, ""
}

// status returns an HdfsFileStatusProto.
func (c *Cluster) status(f *file) message {
	const isFile = 2
	return message{}.
		PutUint(statusType, isFile).
		PutInt(statusLength, len(c.content(f))).
		PutUint(statusBlockSize, f.blockSize).
		PutUint(statusFileID, f.id)
}

func (c *Cluster) addBlock(f *file, request fields) (reply message, exception string) {
	nodes := slices.Clone(c.Datanodes)
	for excluded := range request.Messages(addBlockExcluded) {
		nodes = slices.DeleteFunc(nodes, func(d *Datanode) bool { return d.address.Port == portOf(excluded) })
	}
	if len(nodes) == 0 {
		return nil, "IOException"
	}
	c.lastID++
	f.blocks = append(f.blocks, c.lastID)
	return message{}.PutBytes(replyResult, c.locate(c.lastID, nodes)), ""
}

// locate returns a LocatedBlockProto.
func (c *Cluster) locate(id uint64, nodes []*Datanode) message {
	block := message{}.PutText(blockPool, "pool").PutUint(blockID, id).PutUint(blockGeneration, 1).PutInt(blockLength, len(c.blocks[id]))
	located := message{}.PutBytes(locatedBlock, block)
	for _, d := range nodes {
		address := message{}.PutText(nodeIDAddress, "127.0.0.1").PutInt(nodeIDPort, d.address.Port)
		located = located.PutBytes(locatedNodes, message{}.PutBytes(nodeID, address))
	}
	return located
}
