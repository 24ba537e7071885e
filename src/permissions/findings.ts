/** One reason why a call cannot simply run. */
export interface Finding {
  /**
   * - `routine`: no rule allows it. The classifier, a hook or bypass mode can approve it.
   * - `sensitive`: a secret, a protected or an outside path. Only bypass mode skips the question.
   * - `firm`: the user is asked in every mode.
   */
  weight: 'routine' | 'sensitive' | 'firm' | 'denied';
  reason: string;
  /** An allow rule that would settle it. */
  rule?: string;
}

export interface Assessment {
  findings: Finding[];
  irreversible: string[];
}
