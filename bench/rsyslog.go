//go:build linux

package main

import "os/exec"

// The configurations use the large batches and buffers that rsyslog's manual
// gives for throughput, and one worker, which keeps the order.
const (
	rsyslogBase = `
global(workDirectory=` + "`echo $TRIAL`" + ` maxMessageSize="16k")
main_queue(queue.size="100000" queue.dequeueBatchSize="1000" queue.workerThreads="1")
`
	rsyslogTail = rsyslogBase + `
module(load="imfile")
input(type="imfile" file=` + "`echo $TRIAL/in/*`" + ` tag="web" maxSubmitAtOnce="1000")
template(name="body" type="string" string="%rawmsg%\n")
`
	rsyslogWrite = `action(type="omfile" file=` + "`echo $TRIAL/out/lines`" + ` template="body" ioBufferSize="256k")
`
)

// rsyslogs has a configuration for each workload that rsyslog can do.
var rsyslogs = map[string]string{
	"copy": rsyslogTail + rsyslogWrite,
	// It cuts at delimiters, which is quicker there than a regular expression.
	"parse": rsyslogTail + `
if $rawmsg contains '"GET /health/' then stop
set $.client = field($rawmsg, 32, 1);
set $.date = field($rawmsg, 32, 4);
set $.method = field($rawmsg, 32, 6);
set $.path = field($rawmsg, 32, 7);
set $.status = field($rawmsg, 32, 9);
` + rsyslogWrite,
	"syslog": rsyslogBase + `
module(load="imptcp")
input(type="imptcp" address="127.0.0.1" port=` + "`echo $PORT`" + `)
template(name="body" type="string" string="%syslogtag%%msg%\n")
` + rsyslogWrite,
}

func rsyslog(configFile string) contender {
	return contender{name: "rsyslog", once: true, command: func(t *trial) *exec.Cmd {
		cmd := exec.Command("/usr/sbin/rsyslogd", "-n", "-iNONE", "-f", configFile)
		cmd.Env = append(cmd.Environ(), "TRIAL="+t.dir, "PORT="+t.properties["port"])
		return cmd
	}}
}
