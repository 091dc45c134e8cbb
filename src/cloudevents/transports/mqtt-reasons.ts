import { ReasonCodes } from 'mqtt';
// @ts-expect-error The package has no types for its tables.
import tables from 'mqtt-packet/constants.js';
import { quote } from '../event.js';

export const packetTooLarge = 0x95;

// Mosquitto answers a PUBLISH over its message_size_limit with this code, which the standard keeps for DISCONNECT.
// Unless the parser knows it, one large resource ends the connection of the whole fleet, at each retry.
(tables as { MQTT5_PUBACK_PUBREC_CODES: string[] }).MQTT5_PUBACK_PUBREC_CODES[packetTooLarge] = 'Packet too large';

export interface Reason {
  reasonCode?: number | undefined;
  properties?: { reasonString?: string; serverReference?: string } | undefined;
}

/** The reason in a DISCONNECT or a refusal, with whatever the broker adds to it. */
export function inWords({ reasonCode = 0, properties: { reasonString, serverReference } = {} }: Reason): string {
  const names: Record<number, string> = { ...ReasonCodes, 0: 'Normal disconnection' };
  return [
    `${names[reasonCode] ?? 'Unknown reason'} (0x${reasonCode.toString(16).toUpperCase().padStart(2, '0')})`,
    ...(reasonString ? [quote(reasonString)] : []),
    ...(serverReference ? [`and refers to ${quote(serverReference)}`] : []),
  ].join(', ');
}
