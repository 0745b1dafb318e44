using Newtonsoft.Json;

public static class NodeWorker
{
    internal static string Url = "";
    static readonly HttpClient Http = new() { Timeout = Timeout.InfiniteTimeSpan };
    static readonly JsonSerializerSettings AsTheHostParses = new() { DateParseHandling = DateParseHandling.None };

    // Task.Run leaves Durable's synchronization context, whose thread is blocked on this very call.
    public static Task<object?> Call(string trigger, string name, string? payload) => Task.Run(async () =>
    {
        using var response = await Http.PostAsync($"{Url}/{trigger}/{name}", new StringContent(payload ?? ""));
        var body = await response.Content.ReadAsStringAsync();
        // The extension parses this wording, which is that of the Functions host's RpcException.
        if (!response.IsSuccessStatusCode) throw new Exception($"Result: Failure\nException: {body}\nStack: ");
        return JsonConvert.DeserializeObject(body, AsTheHostParses);
    });
}
