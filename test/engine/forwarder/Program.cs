// Microsoft's Durable Task extension in a plain WebJobs host, with every function forwarded to a Node worker.
// Reads its settings as one line of JSON, prints one line when ready, and exits when its input closes.
using System.Text;
using Microsoft.Azure.WebJobs;
using Microsoft.Azure.WebJobs.Extensions.DurableTask;
using Microsoft.Azure.WebJobs.Host.Config;

var settings = new ConfigurationBuilder()
    .AddJsonStream(new MemoryStream(Encoding.UTF8.GetBytes(Console.ReadLine()!)))
    .Build();
NodeWorker.Url = settings["workerUrl"]!;

var host = new HostBuilder()
    .ConfigureWebJobs(webJobs => webJobs.AddDurableTask(options => settings.Bind("durableTask", options)))
    .ConfigureLogging(logging => logging
        .SetMinimumLevel(LogLevel.Warning)
        .AddSimpleConsole(console => console.SingleLine = true)
        .AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace))
    .ConfigureServices(services => services
        .AddSingleton<ITypeLocator>(new ForwardedFunctions(settings.GetSection("functions")))
#pragma warning disable CS0618 // Obsolete, but the durable client binding fails without it.
        .AddSingleton<IWebHookProvider, UnusedWebHook>())
    .Build();
await host.StartAsync();
await host.Services.GetRequiredService<IJobHost>().CallAsync(nameof(ClientBinding.CaptureClientBinding));

// The extension's own API gives only a digest of a history, so the rig reads whole ones here.
var storage = host.Services.GetServices<IDurabilityProviderFactory>().First().GetDurabilityProvider();
var builder = WebApplication.CreateSlimBuilder();
builder.Logging.ClearProviders();
var histories = builder.Build();
histories.Urls.Add("http://127.0.0.1:0");
histories.MapGet("/{id}", (string id) => storage.GetOrchestrationHistoryAsync(id, null));
await histories.StartAsync();

Console.WriteLine($$"""{"historyUrl":"{{histories.Urls.Single()}}","client":{{ClientBinding.Json}}}""");
await Console.In.ReadToEndAsync();
Environment.Exit(0);

class UnusedWebHook : IWebHookProvider
{
    public Uri GetUrl(IExtensionConfigProvider extension) =>
        new("http://127.0.0.1/runtime/webhooks/durabletask?code=system-key");
}

public static class ClientBinding
{
    internal static string? Json;

#pragma warning disable DF0203 // As a string is how the Functions host binds it for Node.
    [NoAutomaticTrigger]
    public static void CaptureClientBinding([DurableClient] string client) => Json = client;
}
