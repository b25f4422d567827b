// Package dfs is a client that writes files to HDFS 2.6 and later.
//
// A namenode keeps the names of files, and says which datanodes are to hold each block.
// The bytes of a block go to the first of those, which passes them down a pipeline.
// While a file is open, its writer holds a lease on it.
//
// Flush is Hadoop's hflush: it returns when every datanode of the pipeline has
// acknowledged the bytes, and waits for no disk. A broken pipeline is not rebuilt.
// The file fails, what was flushed stays, and Recover closes it. Datanodes that fail
// are kept out of later pipelines.
//
// The files, from the top down:
//
//	client, settings, user         a Client, and what it is made from
//	files, recover, writer, read   what a caller can do
//	calls, messages                the namenode's methods, and their field numbers
//	namenode                       retries and failover
//	rpc, rpcframe, rpcsasl         one connection to a namenode, its bytes, and its login
//	newblock, pipeline, packet     a block on its way to the datanodes
//	exclude                        which datanodes to avoid
//	datanode, datanodesasl         a connection to a datanode, and its login
//	digest, cipher, kms            cryptography, on the wire and in encryption zones
//
// Names that end in Proto are those of Hadoop's .proto files.
package dfs
