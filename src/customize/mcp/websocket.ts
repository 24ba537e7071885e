import { once } from 'node:events';
import { promisify } from 'node:util';
import { deserializeMessage, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/client';
import WebSocket from 'ws';

/** One message to a frame. The client library has no WebSocket transport of its own. */
export class WebSocketTransport implements Transport {
  onclose?: Transport['onclose'];
  onerror?: Transport['onerror'];
  onmessage?: Transport['onmessage'];
  private readonly open: () => WebSocket;
  private socket?: WebSocket;

  constructor(url: URL, headers: Record<string, string>) {
    this.open = () => new WebSocket(url, 'mcp', { headers });
  }

  async start(): Promise<void> {
    const socket = (this.socket = this.open());
    socket.on('error', (error) => this.onerror?.(error));
    socket.on('close', () => this.onclose?.());
    socket.on('message', (data: Buffer) => {
      try {
        this.onmessage?.(deserializeMessage(data.toString()));
      } catch (error) {
        this.onerror?.(error as Error);
      }
    });
    await once(socket, 'open');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const { socket } = this;
    if (!socket) throw new Error('Not connected');
    await promisify<string>(socket.send.bind(socket))(JSON.stringify(message));
  }

  async close(): Promise<void> {
    this.socket?.terminate();
  }
}
